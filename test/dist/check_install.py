"""The man page, the completions and the systemd unit, each read by the program that it is for."""

import re
import subprocess

import pytest
from program import ROOT

# Types its second argument and a tab at a zsh, and prints what the completions offer.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'compadd() { local -a found; builtin compadd -O found "$@"; print -l "" OFFER:$^found
  [[ ${@[(I)-[ODA]]} != 0 ]] && builtin compadd "$@" }'
zpty -w shell 'finish() { print "\nFINI"SHED }; comppostfuncs=(finish)'
zpty -w -n shell "$2"$'\t'
zpty -r shell seen '*FINISHED*'
print -r -- $seen
"""


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=60, **options)


def bash(prefix, line):
    words = line.split(" ")
    script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
    script += '_weir weir "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"'
    return output(
        "bash", "-c", script, "-", prefix / "share/bash-completion/completions/weir", *words
    )


def fish(prefix, line):
    script = prefix / "share/fish/vendor_completions.d/weir.fish"
    offers = output("fish", "-N", "-c", "source $argv[1]; complete -C $argv[2]", script, line)
    return re.sub(r"\t.*", "", offers)


def zsh(prefix, line):
    seen = output("zsh", "-f", "-c", ZSH, "-", prefix / "share/zsh/site-functions", line)
    return "\n".join(re.findall(r"^OFFER:([^\s:]+)", seen, re.MULTILINE))


@pytest.mark.parametrize("shell", [bash, fish, zsh])
def test_a_shell_completes_commands_options_and_values(installed, shell):
    def offers(line):
        return set(shell(installed, line).split())

    assert offers("weir se") == {"serve"}
    assert offers("weir help ksql") == {"ksql-functions"}
    assert offers("weir --foll") == {"--follow"}
    assert offers("weir serve --liste") == {"--listen"}
    assert "--listen" not in offers("weir run --liste")
    assert offers("weir --output ") == {"json", "csv", "table", "avro"}


def test_the_man_page_is_sound_and_has_every_option(installed):
    page = installed / "share/man/man1/weir.1"
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", page],
        capture_output=True,
        text=True,
        check=True,
    )
    assert shown.stderr == ""
    options = re.findall(r"^  (--?[\w-]+)", output(installed / "bin/weir", "--help"), re.MULTILINE)
    assert "--from" in options
    assert [each for each in options if not re.search(rf"^ +{each}\b", shown.stdout, re.M)] == []


@pytest.fixture
def unit(installed, tmp_path):
    text = (installed / "lib/systemd/system/weir@.service").read_text()
    assert "ExecStart=/opt/w/bin/weir " in text
    path = tmp_path / "weir@job.service"
    path.write_text(text.replace("/opt/w", str(installed)))
    return path


def test_systemd_takes_the_unit_and_finds_it_hardened(unit):
    assert output("systemd-analyze", "verify", "--man=no", unit, stderr=subprocess.STDOUT) == ""
    output("systemd-analyze", "security", "--offline=yes", "--threshold=15", unit)
    assert {"Restart=on-failure", "RestartPreventExitStatus=2 3"} <= set(
        unit.read_text().split("\n")
    )


def calls_of(group):
    names = re.findall(r"^ +([@\w-]+)$", output("systemd-analyze", "syscall-filter", group), re.M)
    return {call for name in names for call in (calls_of(name) if "@" in name else [name])}


def test_the_unit_allows_the_calls_of_a_job_with_a_checkpoint(installed, unit, tmp_path):
    allowed = set()
    for bars, group in re.findall(r"^SystemCallFilter=(~?)(.*)", unit.read_text(), re.MULTILINE):
        allowed = allowed - calls_of(group) if bars else allowed | calls_of(group)
    [settings] = re.findall(r"^Environment=(.*)", unit.read_text(), re.MULTILINE)
    job = ["env", *settings.replace("%S", str(tmp_path)).split(), installed / "bin/weir"]
    job += ["--from", ROOT / "docs/examples/payments.ndjson", "--to", tmp_path / "out.json"]
    output("strace", "-f", "-o", tmp_path / "trace", *job, "SELECT count(*) FROM payments")
    made = set(re.findall(r"^\d+ +(\w+)\(", (tmp_path / "trace").read_text(), re.MULTILINE))
    assert "fdatasync" in made
    assert made - allowed == set()
