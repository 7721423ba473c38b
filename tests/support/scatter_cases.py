"""Cases for the functions that scatter, group and rank."""

SCATTERING = []
