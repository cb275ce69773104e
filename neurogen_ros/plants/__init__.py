"""What is controlled: the Khepera and the cart-pole.

A plant's block is a named tuple with ``state``, ``observation`` and ``command`` rows, and three
kernels: ``place`` a start in a lane, ``sense`` and ``move``.
"""
