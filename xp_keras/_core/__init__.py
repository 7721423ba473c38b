"""What every other layer shares: dtypes, shapes, errors, and the contract with a backend."""
