"""What kernels need of the compiler: a cache on disk, and intrinsics."""
