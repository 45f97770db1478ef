"""The network `net`, in NumPy. docs/network.md describes it."""
