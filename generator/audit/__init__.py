"""These commands show and check what the generator did."""
