"""Where Lanewright's driver and command are. PyOpenCL finds the driver without this module."""

from pathlib import Path

#: For another OpenCL loader: the value of `OCL_ICD_VENDORS`, or the contents of an `.icd` file.
DRIVER: Path = Path(__file__).with_name("liblanewright_opencl.so")
COMMAND: Path = Path(__file__).with_name("lanewright")
