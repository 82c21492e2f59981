"""Runs every *_test.py in this folder, and counts as the other test programs do."""

import sys
import unittest
from pathlib import Path

tests = unittest.defaultTestLoader.discover(str(Path(__file__).parent), pattern="*_test.py")
result = unittest.TextTestRunner().run(tests)
failed, skipped = len(result.failures) + len(result.errors), len(result.skipped)
for test, reason in result.skipped:
    print(f"skipped {test.id()}: {reason}")
print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
sys.exit(failed > 0)
