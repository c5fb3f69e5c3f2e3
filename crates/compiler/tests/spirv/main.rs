//! SPIR-V in, and SPIR-V and OpenCL C out. The fuzzer's round trips check results on far more kernels.

mod bad_input;
mod modules;
mod reading;
mod writing;
