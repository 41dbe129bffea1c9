"""The one fit, apply and save behind the stages, the commands and Python."""
