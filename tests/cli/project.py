"""A throwaway folder of mechanisms, and the command line run on it."""

import json
import textwrap

from click.testing import CliRunner

from dpverify.cli import main


def laplace(name="count", scale="1 / epsilon", before="pass", claim=""):
    """Four lines: the decorator, `def`, `before`, and the draw."""
    return (
        f'@dp.mechanism(private={{"x": dp.within(1)}}{claim})\n'
        f"def {name}(x: float, epsilon: float = 1.0):\n"
        f"    {before}\n"
        f"    return dp.laplace(x, {scale})\n"
    )


RIGHT = laplace("right")
WRONG = laplace("wrong", "0.25 / epsilon")


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def module(self, name, *parts):
        """Line 1 imports dpverify, and the parts follow with no blank lines."""
        return self.write(name, "import dpverify as dp\n" + "".join(map(textwrap.dedent, parts)))

    def run(self, *arguments):
        return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)

    def check(self, *arguments):
        """The exit code, and each mechanism's JSON by name."""
        ran = self.run("check", "--format", "json", *arguments)
        report = json.loads(ran.stdout, parse_constant=_not_strict)
        return ran.exit_code, {result["name"]: result for result in report["mechanisms"]}

    def verdicts(self, *arguments):
        return {name: result["verdict"] for name, result in self.check(*arguments)[1].items()}

    def names(self, *arguments):
        return list(self.check("--only", "prove", *arguments)[1])


def _not_strict(constant):
    raise ValueError(f"{constant} is not JSON")
