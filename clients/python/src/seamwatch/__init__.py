"""Reports an agent's turns and compactions to a seamwatch service."""
