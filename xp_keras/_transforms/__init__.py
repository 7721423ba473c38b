"""`grad`, `vmap`, `scan`, `while_loop` and `cond`: their containers and checks, over a backend's machinery or ours."""
