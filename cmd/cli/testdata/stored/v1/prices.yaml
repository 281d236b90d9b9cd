# These numbers only show the form, and are in no currency: put your own quotes in their place.
version: 1
currency: units
electricity: 0.0001 # for a kWh
years: 5
nodes:
  - {name: more P100, price: 10}
  - {name: V100, price: 20, add: {gpus: {v100-sxm2: 8}}}
networks:
  - {name: today, price: 0}
  - {name: edr, price: 5, price_per_node: 1}
