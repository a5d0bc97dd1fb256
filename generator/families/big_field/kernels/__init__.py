"""These kernels invert the central maps of 3IC and C*, and test a preimage's last digit."""
