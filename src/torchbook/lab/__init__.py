"""The lab: what runs in a kernel. C++ cells, pictures, exercises and the magics."""
