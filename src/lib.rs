//! An OpenCL autotuner, and the loader that applies what it found.
