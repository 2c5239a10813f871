"""Every example in the docs works, and every command and option is on a page.

A page's `python` blocks run in order in one namespace, and its `console` blocks' `$ pcsearch`
lines must succeed. `sh` and `py` blocks are for what a test cannot run, and are only parsed.
Each page has its own scratch folder, which `sample_files` fills.
"""

import contextlib
import re
import shlex
import sys
import textwrap
import types
from pathlib import Path

import pytest
from arrangements import write_tapes
from sample_files import write_samples

from pcsearch import cli
from pcsearch.query import FORMS, OPTIONS
from pcsearch.repl.commands import COMMANDS as REPL_COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
#: What follows a pipe, a redirection or a comment's mark is the shell's.
COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|\S#|[^|<>&;#])*""")
RUN = ("python", "console")


def blocks(page, *kinds):
    found = BLOCK.findall(TEXTS[page])
    return [(kind, textwrap.dedent(body)) for _, kind, body in found if kind in kinds]


def command_lines(body, prompt):
    """Each `pcsearch` line's environment, arguments, and the file that takes its output."""
    start = re.compile(rf"{prompt}((?:[A-Z_]+=\S+ +)*)pcsearch(?: +|$)")
    for line in body.replace("\\\n", " ").splitlines():
        if head := start.match(line):
            words = COMMAND.match(line, head.end())
            output = re.match(r"> *(\S+)", line[words.end() :])
            variables = dict(word.split("=", 1) for word in shlex.split(head[1]))
            yield variables, shlex.split(words[0]), output and output[1]


@pytest.mark.parametrize("page", [page for page in TEXTS if blocks(page, *RUN)])
def test_examples_run(page, tmp_path, monkeypatch):
    if page == "archives.md":
        write_tapes(tmp_path, tmp_path / "music.pcs")
    else:
        write_samples(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PCSEARCH_STORE", str(tmp_path / "music.pcs"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    module = types.ModuleType("docs_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for kind, body in blocks(page, *RUN):
        if kind == "python":
            exec(compile(body, page, "exec"), vars(module))
            continue
        for variables, arguments, output in command_lines(body, r"\$ "):
            with contextlib.ExitStack() as stack:
                patch = stack.enter_context(monkeypatch.context())
                for name, value in variables.items():
                    patch.setenv(name, value)
                if output:
                    file = stack.enter_context(open(output, "w", encoding="utf-8"))
                    stack.enter_context(contextlib.redirect_stdout(file))
                assert cli.main(arguments) == 0, f"pcsearch {shlex.join(arguments)}"


@pytest.mark.parametrize("page", [page for page in TEXTS if blocks(page, "sh", "py")])
def test_other_examples_parse(page):
    for kind, body in blocks(page, "sh", "py"):
        if kind == "py":
            compile(body, page, "exec")
            continue
        for _, arguments, _ in command_lines(body, r"(?:\$ )?"):
            name = arguments.pop(0) if arguments and arguments[0] in cli.COMMANDS else None
            if "--help" not in arguments:
                with cli.command(name).make_context(name, arguments) as context:
                    assert not context.args


@pytest.mark.parametrize("name", [None, *cli.COMMANDS])
def test_command_and_its_options_are_on_a_page(name):
    called = re.compile(rf"pcsearch {name}\b" if name else "`pcsearch`")
    pages = [text for page, text in TEXTS.items() if page != "README.md" and called.search(text)]
    assert pages
    documented = set(re.findall(r"--[a-z][\w-]*", "\n".join(pages)))
    options = {word for it in cli.command(name).params for word in it.opts if word[:2] == "--"}
    assert options - documented == set()


def test_the_repl_and_the_query_language_are_documented():
    assert [name for name in REPL_COMMANDS if f"`/{name}" not in TEXTS["repl.md"]] == []
    words = [f"{name}=" for name in OPTIONS] + [f"{name}:" for name in FORMS]
    assert [word for word in words if word not in TEXTS["queries.md"]] == []


def test_links_name_headings_that_exist():
    for page, text in TEXTS.items():
        for target, anchor in re.findall(r"\]\((?:docs/)?([\w.]*)#([^)]+)\)", text):
            headings = re.findall(r"(?m)^#+ (.*)", TEXTS[target or page])
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", BLOCK.sub("", TEXTS[page.name]))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
