<?xml version="1.0" ?>
<nvidia_smi_log>
  <attached_gpus>3</attached_gpus>
  <gpu id="00000000:17:00.0">
    <product_name>NVIDIA L40S</product_name>
    <mig_devices><mig_device><fb_memory_usage><total>9728 MiB</total></fb_memory_usage></mig_device></mig_devices>
    <pci><pci_gpu_link_info>
      <pcie_gen><max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen></pcie_gen>
      <link_widths><max_link_width>16x</max_link_width><current_link_width>8x</current_link_width></link_widths>
    </pci_gpu_link_info></pci>
    <fb_memory_usage><total>46068 MiB</total><used>3 MiB</used></fb_memory_usage>
    <bar1_memory_usage><total>65536 MiB</total></bar1_memory_usage>
    <utilization><gpu_util>0 %</gpu_util></utilization>
    <module_power_readings><instant_power_draw>99.00 W</instant_power_draw></module_power_readings>
    <gpu_power_readings><average_power_draw>N/A</average_power_draw><instant_power_draw>33.50 W</instant_power_draw><current_power_limit>300.00 W</current_power_limit></gpu_power_readings>
  </gpu>
  <gpu id="00000000:27:00.0">
    <product_name>NVIDIA A100 80GB PCIe</product_name>
    <mig_devices><mig_device><fb_memory_usage><total>9728 MiB</total></fb_memory_usage></mig_device></mig_devices>
    <pci><pci_gpu_link_info>
      <pcie_gen><max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen></pcie_gen>
      <link_widths><max_link_width>16x</max_link_width><current_link_width>8x</current_link_width></link_widths>
    </pci_gpu_link_info></pci>
    <fb_memory_usage><total>81920 MiB</total><used>3 MiB</used></fb_memory_usage>
    <bar1_memory_usage><total>65536 MiB</total></bar1_memory_usage>
    <utilization><gpu_util>0 %</gpu_util></utilization>
    <module_power_readings><instant_power_draw>99.00 W</instant_power_draw></module_power_readings>
    <gpu_power_readings><average_power_draw>N/A</average_power_draw><instant_power_draw>33.50 W</instant_power_draw><current_power_limit>300.00 W</current_power_limit></gpu_power_readings>
  </gpu>
  <gpu id="00000000:37:00.0">
    <product_name>NVIDIA L40S</product_name>
    <mig_devices><mig_device><fb_memory_usage><total>9728 MiB</total></fb_memory_usage></mig_device></mig_devices>
    <pci><pci_gpu_link_info>
      <pcie_gen><max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen></pcie_gen>
      <link_widths><max_link_width>16x</max_link_width><current_link_width>8x</current_link_width></link_widths>
    </pci_gpu_link_info></pci>
    <fb_memory_usage><total>46068 MiB</total><used>3 MiB</used></fb_memory_usage>
    <bar1_memory_usage><total>65536 MiB</total></bar1_memory_usage>
    <utilization><gpu_util>0 %</gpu_util></utilization>
    <module_power_readings><instant_power_draw>99.00 W</instant_power_draw></module_power_readings>
    <gpu_power_readings><average_power_draw>N/A</average_power_draw><instant_power_draw>33.50 W</instant_power_draw><current_power_limit>300.00 W</current_power_limit></gpu_power_readings>
  </gpu>
</nvidia_smi_log>
