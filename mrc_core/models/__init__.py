"""Networks: tensors in, tensors out. One architecture for each file."""
