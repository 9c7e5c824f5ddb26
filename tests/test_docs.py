"""The manual's examples hold (tests/manual.py says how), its links lead somewhere, and what it names exists."""

import re
from urllib.parse import unquote

import jsonschema
import pytest

from scp.codes import Code
from scp.errors import DamagedError, UsageError
from tests.manual import CHECKOUT, check_blocks, check_mentions, run_examples, steps, tokens
from tools.reference import PAGES

DOCUMENTS = sorted(
    [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("examples/**/*.md")]
)
each_page = pytest.mark.parametrize("page", DOCUMENTS, ids=lambda page: page.relative_to(CHECKOUT).as_posix())


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in DOCUMENTS if steps(read(page))], ids=lambda page: page.name
)
def test_the_examples_run_and_print_what_is_shown(page, root):
    run_examples(read(page), root)


@each_page
def test_the_other_examples_are_valid(page):
    check_blocks(read(page))


@pytest.mark.parametrize(
    ("language", "example", "error"),
    [
        ("console", "$ false", AssertionError),
        ("console", "$ true  # exits 1", AssertionError),
        ("console", "$ exit", AssertionError),
        ("console", "$ echo one\ntwo\n$ echo two", AssertionError),
        ("console", "$ seq 2\n2\n1", AssertionError),
        ("console", "$ echo p-12 waits\np-… is applied", AssertionError),
        ("python", "print(1)  # prints: 2", AssertionError),
        ("toml", 'branches = "later"', DamagedError),
        ("toml", "bugdet = 900", DamagedError),
        ("json", '{"new_decision": []}', jsonschema.ValidationError),
        ("json state", '{"pmp_updates": []}', jsonschema.ValidationError),
        ("yaml", "script: [scp check --bass main]", UsageError),
        ("yaml", "repos: [{hooks: [{id: scp-chek}]}]", AssertionError),
        ("sh", "git pull && scp merge \\\n  --keep both", UsageError),
        ("text", "scp chek", AssertionError),
        ("", "scp check", AssertionError),
    ],
)
def test_a_wrong_example_is_caught(language, example, error, tmp_path):
    page = f"```{language}\n{example}\n```"
    with pytest.raises(error):
        check_blocks(page)
        run_examples(page, tmp_path)


@each_page
def test_the_commands_that_sentences_name_exist(page):
    check_mentions(read(page))


@each_page
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(read(page)) for child in token.children or ()]
    for target in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        name, _, anchor = unquote(target).partition("#")
        if "://" not in name:
            file = page.parent / name if name else page
            assert file.exists(), target
            headings = re.findall(r"^#+ (.*)", read(file), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ], target


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_fresh(name):
    assert read(CHECKOUT / "docs" / name) == PAGES[name](), "Run `make reference`."


def joined(pattern):
    return "\n".join(read(path) for path in CHECKOUT.glob(pattern))


def test_every_finding_code_is_in_the_manual():
    in_source = set(Code)
    assert len(in_source) > 40
    assert in_source - set(re.findall(r"`([a-z_]+)`", joined("docs/*.md"))) == set()


def test_every_test_that_the_manual_names_exists():
    named = set(re.findall(r"`(test(?:_[a-z0-9]+){3,})`", joined("docs/*.md")))
    assert named and named - set(re.findall(r"def (test_\w+)", joined("tests/**/*.py"))) == set()


def test_the_readme_lists_every_page():
    readme = read(CHECKOUT / "README.md")
    names = [page.relative_to(CHECKOUT).as_posix() for page in CHECKOUT.glob("docs/**/*.md")]
    assert [name for name in names if f"({name})" not in readme] == []


def test_the_architecture_page_names_real_files_and_functions():
    page = read(CHECKOUT / "docs/architecture.md")
    paths = re.findall(r"`(\w+/[\w/.]*)`", page)
    assert [
        path for path in paths if not any((top / path).exists() for top in (CHECKOUT, CHECKOUT / "scp"))
    ] == []
    functions = re.findall(r"`(\w+)` in `([\w/]+\.py)`", page)
    assert len(functions) > 5
    for name, path in functions:
        assert f"def {name}(" in read(CHECKOUT / "scp" / path)
