"""The Array API standard over the primitives, a module per chapter.

Each public function checks its arguments, promotes them and runs kernels. It takes its namespace as
the keyword `xp`, which binding fills in.
"""
