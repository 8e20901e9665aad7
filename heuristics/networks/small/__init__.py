"""The default network: small enough that search evaluates it in integers, inside its kernels."""
