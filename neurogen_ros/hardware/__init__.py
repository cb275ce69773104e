"""The real Khepera I and II: serial protocol, link, driver, emulator and calibration."""
