package dev.hopover.migration.backlog;

/** The clock that decides what is due, and that rates are measured by. */
interface Time {
  Time REAL =
      new Time() {
        @Override
        public long millis() {
          return System.currentTimeMillis();
        }

        @Override
        public void sleep(long millis) throws InterruptedException {
          Thread.sleep(millis);
        }
      };

  long millis();

  void sleep(long millis) throws InterruptedException;
}
