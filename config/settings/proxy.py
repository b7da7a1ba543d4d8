"""Behind a proxy that ends TLS."""
