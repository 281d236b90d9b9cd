version: 1
preset: cnic-p100
network: 10gbe
