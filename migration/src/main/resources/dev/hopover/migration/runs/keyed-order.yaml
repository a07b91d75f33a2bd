description: "Two consumers keep each key's order on a Key_Shared subscription, and break it on a Shared one."
customers: 2
duration: 4s
consumers: 2
routes:
  key-shared:
    rate: 200
    burst: 50
    ordered: true
    shadow: { work: 1ms..4ms }
  shared:
    rate: 200
    burst: 50
    ordered: true
    pulsar: { type: shared }
    shadow: { work: 1ms..4ms }
    drill: true
healthy:
  routes: { shared: { pulsar: { type: key-shared }, drill: false } }
