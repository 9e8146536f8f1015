"""Result tables to Altair: one module per view, one theme."""
