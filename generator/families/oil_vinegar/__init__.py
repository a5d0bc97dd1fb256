"""What UOV and MAYO share: their keys, and products with the matrices of those."""
