# libmuster and its examples.
