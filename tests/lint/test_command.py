import subprocess
import sys

import pytest

from reviews.lint import main

UNSAFE = (
    "from langgraph.types import interrupt as ask\ndef node(state):\n    send_email(state)\n    ask('ok?')\n"
)


def test_a_finding_has_file_line_reason_and_fix_and_fails_the_build(tmp_path, capsys):
    (tmp_path / "graph.py").write_text(UNSAFE)
    assert main([str(tmp_path), str(tmp_path / "graph.py")]) == 1
    first, fix, total, _ = capsys.readouterr().out.splitlines()
    assert first.startswith(f"{tmp_path}/graph.py:3: [effect] send_email() runs before ask() on line 4")
    assert fix.startswith("    Fix: Move it below")
    assert total == "1 finding in 1 file."


def test_the_code_is_never_run_and_environments_are_skipped(tmp_path):
    (tmp_path / "graph.py").write_text(f"import langgraph\nopen({str(tmp_path / 'ran')!r}, 'w')\n")
    (tmp_path / "env").mkdir()
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / "env/library.py").write_text(UNSAFE)
    assert main([str(tmp_path)]) == 0
    assert not (tmp_path / "ran").exists()


def test_unreadable_paths_are_named_and_the_rest_is_checked(tmp_path, capsys):
    (tmp_path / "broken.py").write_text("import langgraph\ndef (")
    (tmp_path / "graph.py").write_text(UNSAFE)
    assert main([str(tmp_path), str(tmp_path / "missing.py")]) == 2
    out, err = capsys.readouterr()
    assert "graph.py:3" in out
    assert "broken.py:2: not checked: invalid syntax" in err
    assert "missing.py: not checked: No such file" in err


def test_a_folder_with_no_python_does_not_pass(tmp_path):
    assert main([str(tmp_path)]) == 2


@pytest.mark.parametrize(
    "saved",
    [UNSAFE.replace("\n", "\r\n").encode("utf-8-sig"), f"# coding: latin-1\n# é\n{UNSAFE}".encode("latin-1")],
)
def test_any_file_that_python_reads_is_read(saved, tmp_path):
    (tmp_path / "graph.py").write_bytes(saved)
    assert main([str(tmp_path)]) == 1


@pytest.mark.parametrize("module", ["shop.mail", ".mail", "shop"])
@pytest.mark.parametrize(("decorator", "code"), [("@gate.once", 0), ("", 1)])
def test_once_is_seen_in_another_file(module, decorator, code, tmp_path):
    shop = tmp_path / "shop"
    shop.mkdir()
    (shop / "__init__.py").write_text("from .mail import send_email\n")
    (shop / "mail.py").write_text(
        f"from reviews import gate\n{decorator}\ndef send_email(to):\n    smtp.send(to)\n"
    )
    (shop / "graph.py").write_text(f"from {module} import send_email\n{UNSAFE}")
    assert main([str(shop / "graph.py")]) == code


def test_importing_the_kit_loads_neither_django_nor_langgraph():
    code = "import sys, reviews.gate, reviews.lint.sites; print({'django', 'langgraph'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_pause_is_seen_in_another_file(tmp_path, capsys):
    (tmp_path / "asking.py").write_text("from langgraph.types import interrupt\ndef ask(q): interrupt(q)\n")
    (tmp_path / "graph.py").write_text("import langgraph, asking\ndef node(s):\n pay(1)\n asking.ask(s)\n")
    assert main([str(tmp_path)]) == 1
    assert "graph.py:3: [effect]" in capsys.readouterr().out
