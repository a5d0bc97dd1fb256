"""Commands that show and check what the generator did."""
