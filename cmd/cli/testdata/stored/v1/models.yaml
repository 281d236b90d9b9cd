version: 1
models:
  segmenter: # made-up figures
    parameters: 31M
    forward: 110GFLOP # for one sample; a multiply-add is two
    activations: 900MB # for one sample, in FP32
    optimizer: adam
    batch: 8
    speeds:
      - {gpu: p100-pcie, batch: 8, rate: 14/s, origin: assumed}
    data: {samples: 400k, sample_size: 2MB, decode: 12}
  resnet50-tuned:
    preset: resnet50
    speeds:
      - {gpu: p100-pcie, batch: 64, rate: 240/s, origin: measured, source: CSCS on Piz Daint}
