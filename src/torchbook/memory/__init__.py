"""What an object holds, which bytes those tensors cover, and which meet. Taught in lesson 1."""

from .regions import Allocation, Array, Region, Relation, regions, relation, strided_parts

__all__ = ["Allocation", "Array", "Region", "Relation", "regions", "relation", "strided_parts"]
