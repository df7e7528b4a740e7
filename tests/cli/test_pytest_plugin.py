import os
import subprocess
import sys

from tests.cli.project import RIGHT, WRONG


def pytest_output(*flags):
    command = [sys.executable, "-m", "pytest", "-p", "dpverify.pytest_plugin", "-v", *flags]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def test_each_mechanism_is_a_test_once_asked_for(project):
    project.module("src/m.py", RIGHT, WRONG)
    project.write("src/script.py", "raise SystemExit")
    assert "no tests ran" in pytest_output()
    output = pytest_output("--dpverify")
    assert "src/m.py::right PASSED" in output
    assert "src/m.py::wrong FAILED" in output
    assert "wrong  VIOLATED" in output and "1 failed, 1 passed" in output
