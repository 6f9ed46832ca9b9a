"""The fairsweep command."""
