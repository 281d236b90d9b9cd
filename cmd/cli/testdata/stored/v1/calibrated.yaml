# Written by dryrack calibrate. A figure whose source begins with "kept" is a preset's, not this site's.
version: 1
nodes:
  - names: "n[01-02]"
    # cpus and memory are not known, so they do not limit jobs.
    gpus: {"a100-sxm": 4} # reported by nvidia-smi --query-gpu (gpus.txt)
    layout:
      sockets: {value: "2", origin: reported, source: "nvidia-smi topo -m (topology.txt)"}
      gpus_per_switch: {value: "2", origin: reported, source: "nvidia-smi topo -m (topology.txt)"}
      socket_link: {value: "12 GB/s", origin: assumed, source: "kept from the defaults for such a node"}
      adapters: {value: "2", origin: reported, source: "nvidia-smi topo -m (topology.txt)"}
      all_reduce: {value: "210 GB/s", origin: measured, source: "nccl-tests (nccl.txt)"}
      decode: {value: "4000/s", origin: assumed, source: "kept from the defaults for such a node"}
      page_cache: {value: "75%", origin: assumed, source: "kept from the defaults for such a node"}
gpu_types:
  "a100-sxm":
    preset: a100-sxm
    memory: {value: "81920 MiB", origin: reported, source: "nvidia-smi --query-gpu (gpus.txt)"}
    fp64: {value: "9.7 TFLOPS", origin: published, source: "kept from the preset a100-sxm"}
    fp32: {value: "19.5 TFLOPS", origin: published, source: "kept from the preset a100-sxm"}
    fp16: {value: "78 TFLOPS", origin: assumed, source: "kept from the preset a100-sxm"}
    tensor: {value: "312 TFLOPS", origin: published, source: "kept from the preset a100-sxm"}
    memory_bandwidth: {value: "2 TB/s", origin: published, source: "kept from the preset a100-sxm"}
    multiprocessors: {value: "108", origin: published, source: "kept from the preset a100-sxm"}
    resident_kernels: {value: "128", origin: published, source: "kept from the preset a100-sxm"}
    copy_engines: {value: "3", origin: assumed, source: "kept from the preset a100-sxm"}
    work_queues: {value: "8", origin: published, source: "kept from the preset a100-sxm"}
    max_work_queues: {value: "32", origin: published, source: "kept from the preset a100-sxm"}
    pinned_bandwidth: {value: "24 GB/s", origin: assumed, source: "kept from the preset a100-sxm"}
    pageable_bandwidth: {value: "12 GB/s", origin: assumed, source: "kept from the preset a100-sxm"}
    copy_latency: {value: "10 us", origin: assumed, source: "kept from the preset a100-sxm"}
    launch_cost: {value: "5 us", origin: assumed, source: "kept from the preset a100-sxm"}
    nvlink: {value: "300 GB/s", origin: reported, source: "12 links in nvidia-smi topo -m (topology.txt), each of the published 25 GB/s"}
    power_limit: {value: "350 W", origin: reported, source: "nvidia-smi --query-gpu (gpus.txt)"}
    idle_power: {value: "59.2 W", origin: measured, source: "nvidia-smi --query-gpu (gpus.txt) (+-1.5% over 2 repeats)"}
    busy_power: {value: "90%", origin: measured, source: "315 W of 350 W, by nvidia-smi --query-gpu (gpus.txt) (+-1.0% over 2 repeats)"}
network:
  preset: hdr
  bandwidth: {value: "24.1 GB/s", origin: measured, source: "OSU (osu.txt)"}
  latency: {value: "1.3 us", origin: measured, source: "OSU (osu.txt)"}
  all_reduce: {value: "21 GB/s", origin: measured, source: "nccl-tests (nccl.txt), over 2 adapters"}
  ports: {value: "0", origin: assumed, source: "kept from the preset hdr"}
  nodes_per_leaf: {value: "0", origin: assumed, source: "kept from the preset hdr"}
  oversubscription: {value: "1", origin: assumed, source: "kept from the preset hdr"}
storage:
  preset: parastor
  index_controllers: {value: "1", origin: assumed, source: "the whole file system, as measured from outside"}
  index_rate: {value: "72000/s", origin: measured, source: "mdtest (storage.txt)"}
  open_latency: {value: "500 us", origin: assumed, source: "kept from the preset parastor"}
  data_controllers: {value: "1", origin: assumed, source: "the whole file system, as measured from outside"}
  read: {value: "20.97 GB/s", origin: measured, source: "IOR (storage.txt) (+-4.0% over 3 repeats)"}
  write: {value: "12.58 GB/s", origin: measured, source: "IOR (storage.txt)"}
  disks: {value: "240", origin: assumed, source: "all of parastor's"}
  disk_size: {value: "4 TiB", origin: assumed, source: "kept from the preset parastor"}
  protection: {value: "1 replica", origin: assumed, source: "a measured write has paid for it"}
  rebuild: {value: "20%", origin: assumed, source: "kept from the preset parastor"}

# Readings:
# - a100-sxm, PCIe generation: 4; nvidia-smi --query-gpu (gpus.txt)
# - a100-sxm, PCIe lanes: 16; nvidia-smi --query-gpu (gpus.txt)
# - a100-sxm, power when idle: 59.2 W (+-1.5% over 2 repeats); nvidia-smi --query-gpu (gpus.txt)
# - a100-sxm, power when busy: 315 W (+-1.0% over 2 repeats); nvidia-smi --query-gpu (gpus.txt)
# - a100-sxm, all-reduce in a node, 1 GiB: 210 GB/s; nccl-tests (nccl.txt)
# - network, all-reduce between nodes, 1 GiB: 42 GB/s; nccl-tests (nccl.txt)
# - network, large messages: 24.1 GB/s; OSU (osu.txt)
# - network, smallest message: 1.3 us; OSU (osu.txt)
# - storage, read, whole file system: 20.97 GB/s (+-4.0% over 3 repeats); IOR (storage.txt)
# - storage, write, whole file system: 12.58 GB/s; IOR (storage.txt)
# - storage, file read: 72000/s; mdtest (storage.txt)
# - storage, file stat: 160000/s; mdtest (storage.txt)
# - storage, file creation: 41000/s; mdtest (storage.txt)
# - storage, file removal: 38000/s; mdtest (storage.txt)
# - a GPU that is not named, active NVLinks: 12; nvidia-smi topo -m (topology.txt)

# Notes:
# - IOR (storage.txt): 2 of 3 writes are left out, since they took under a second or ran over three times as fast as
#   the slowest: they hit a cache.
# - IOR gives what its own clients reached, so the whole file system may do more.
