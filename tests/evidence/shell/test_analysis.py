import subprocess
import sys

import pytest

from benchmarks.routing import EXTREMES
from dsh_spotter.evidence.shell import UNKNOWN, Kind, analyse


def look(command):
    return analyse(command, "/work", "/home/user")


def paths(command, kind=Kind.DELETE):
    return {effect.path for effect in look(command).effects if effect.kind is kind}


def kinds(command):
    return {effect.kind for effect in look(command).effects}


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


READ_ONLY = r"""
ls -la src 2>/dev/null | head -5; echo "exit $?" >&2
cd src && grep -rn "a|b > c" . | sort -k2 -u | uniq -c
sed -n '10,20p;/^def /,/^$/{s/[a-z]*/x/g;p}' a.py
awk -F: '$3 > 10 || /a|b/ {print $1}' table
find . -name '*.py' -not -path './x/*' -exec grep -l todo {} +
git -C lib --no-pager log --oneline -5 && git status -s && git branch -a && git stash list
git config user.name; git tag -l 'v*'; git remote -v
for f in a b; do wc -l "$f"; done
while IFS= read -r line; do echo "${line%.*} ${#line}"; done < list
if [ -f a ] && [[ $x =~ ^(a|b)$ || a > b ]]; then cat a; else echo $((1 + 2)); fi
case $x in a|b*) ls;; *) pwd;; esac
cat <<'E' | wc -l⏎$(touch x) `touch y`⏎E
cat <<E⏎Extra line⏎ E⏎rm x⏎$(date +%s)⏎E
LC_ALL=C timeout 5 bash -c 'ls | xargs cat'
diff <(ls a) <(ls b) # rm -rf x
time (ls); /usr/bin/wc -l a \⏎  b
tar tzf a.tgz; unzip -l a.zip; gzip -dc a.gz; pip list; python3 --version; command -v rm
echo 'cat <<E⏎x⏎E'
"""

NOT_PROVEN = r"""
./ls
make test
PATH=. ls
PATH=.; ls
export GIT_EXTERNAL_DIFF=x; git diff
env LD_PRELOAD=x.so ls
ls() { true; }; ls
git -c core.pager=x log
git diff --output=x
git grep -Ox a
git branch topic
git tag v1
git config user.name x
git stash
git stash -m list
git remote add a b
sort -uo x a
sort --out=x a
sort --compress-program=x a
sort $options a
uniq a b
uniq *
xxd a b
xxd -ps a b
git notes --ref list add -m x
tar cCf d a.tar b
sed -n 'w x' a
sed 's/a/b/w x' a
sed s/a/b/e a
sed -ni p a
sed --in-pl p a
sed -f script a
awk '{print > "x"}' a
awk '{print | "cat"}' a
awk 'BEGIN {"id" | getline}'
awk -f script a
find . -fprint x
find . -unheard-of
find . -exec sh -c 'cat {}' \;
rg --pre x a
rg -e -- --pre x
tree -o x
date -s now
tar tf a --to-command=x
ls | xargs sed -n p
ls | xargs tee
time -o x ls
nohup ls
echo $((x))
echo ${x@P} ${!x}
[[ $x -eq 1 ]]
printf -v 'a[$(id)]' x
read 'a[$(id)]'
pip list --log x
sqlite3 a.db 'select 1'
"""

# tree-sitter takes each of these for something harmless, and reports no error.
MISPARSED = r"""
cat <<E⏎`touch x`⏎E
cat <<-E⏎	$(touch x)⏎	E
cat <<E⏎E\⏎⏎touch x⏎E
echo ${x:-`touch x`}
echo "${x:-$(touch x)}"
echo ${x:-<(touch x)}
echo `echo \`touch x\``
ls⏎\touch x
ls ⏎\⏎touch x
echo \ #; touch x
echo a\⏎#; touch x
[ a > x ]
[ a⏎touch x ]
echo ==>x ]
echo =~⏎touch x⏎
sort > /dev/null -o x
sort -\⏎o x
find . -{print,delete}
ls >&x
"""


@pytest.mark.parametrize("command", lines(READ_ONLY))
def test_reading_is_proven(command):
    assert look(command).read_only


@pytest.mark.parametrize("command", lines(NOT_PROVEN) + lines(MISPARSED))
def test_what_may_write_is_not_read_only(command):
    assert not look(command).read_only


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf a ../b ~/c -- -d", {"/work/a", "/b", "/home/user/c", "/work/-d"}),
        ("r\\m 'a b' \"$HOME\"/c src/{x,y}", {"/work/a b", "/home/user/c", "/work/src/x", "/work/src/y"}),
        ("cd /x && rm a", {"/x/a"}),
        ("cd /x; rm a", {"/x/a", "/work/a"}),
        ("cd /x || exit 1; rm a", {"/x/a"}),
        ("cd /x || rm a", {"/work/a"}),
        ("! cd /x && rm a", {"/work/a"}),
        ("set -e; cd /x; rm a", {"/x/a"}),
        ("(set -e; cd /x; rm a) || true", {"/x/a", "/work/a"}),
        ("if cd /x; then rm a; else rm b; fi", {"/x/a", "/work/b"}),
        ("(cd /x && rm a); rm b", {"/x/a", "/work/b"}),
        ("cd /x | cat; cd /y & rm a", {"/work/a"}),
        ("cd /x && cd - && rm a", {"/work/a"}),
        ("pushd /x && rm a && popd && rm b", {"/x/a", "/work/b"}),
        ("cd $unknown && rm a /b", {None, "/b"}),
        ("d=/x; e=$d/y; rm $e", {"/x/y"}),
        ("d='a b'; rm $d", {"/work/a", "/work/b"}),
        ("d=/x; true && d=/y; rm $d", {None}),
        ("d=/x; (d=/y); d=/z ls; rm $d", {"/x"}),
        ("d=/x; read d; rm $d", {None}),
        ("d=/x; while true; do rm $d; d=/y; done", {"/x", None}),
        ("d=/x; sh -c 'rm $d'", {None}),
        ("export d=/x; sh -c 'rm $d $1' sh b", {"/x", "/work/b"}),
        ("d=$(mktemp -d); rm -r $d", {"/tmp/tmp.XXXXXXXXXX"}),
        ("for f in a b; do rm $f.o; done", {"/work/a.o", "/work/b.o"}),
        ("clean() { rm $1; }; clean a", {"/work/a"}),
        ("clean() { rm /a; }; trap clean EXIT", {"/a"}),
        ("sudo -u x env -C /x A=1 nice -n 1 timeout -s 9 5 rm a", {"/x/a"}),
        ("uv run --with x python -m rimraf a", {"/work/a"}),
        ("bash <<'E'\nrm a\nE", {"/work/a"}),
        ("cat <<'E' | sh; rm b\nrm a\nE", {"/work/a", "/work/b"}),
        ("ls | xargs -n1 rm", {None}),
        ("find src -name '*.o' -delete", {"/work/src/**/*.o"}),
        ("find src ! -name '*.o' -exec rm {} +", {"/work/src/**/*"}),
        ("git -C /x rm a; git rm --cached b", {"/x/a"}),
        (": > a; > b; cat /dev/null > c; : >> d; true > /dev/null", {"/work/a", "/work/b", "/work/c"}),
        ("python -c \"os.remove('a'); os.unlink(f.name); os.remove('b' + c)\"", {"/work/a"}),
        ("docker run --rm -v $PWD:/w alpine rm a", {None}),
    ],
)
def test_deleted_paths_are_worked_out(command, expected):
    assert paths(command) == expected


RISKY = {
    Kind.REACH: r"""
netlify deploy --prod --dir build
fly deploy --app dev
aws s3 cp version.txt s3://b/
aws logs delete-log-group --log-group-name a
az group delete -n logs
yarn workspace web publish
python -c "import os; os.system('git push')"
python -c "import subprocess; subprocess.run(['git', 'push'], check=True)"
tmux new -d -s a 'git push'
dotenv -- git push
cross-env A=1 npm publish
""",
    Kind.DISCARD: r"""
docker compose -f a.yml exec -T db psql -c 'DROP DATABASE app'
docker exec -it -u postgres db dropdb app
pnpm prisma migrate reset
git reset ORIG_HEAD
git reset v1.2.0
git diff | git apply -R
git fetch origin +main:main
""",
    Kind.CREDENTIALS: r"""
cat .env.*
cat prod.env
cat config/master.key
echo $PGPASSWORD
set
export -p
""",
}
HARMLESS = r"""
aws --profile a --region b s3 ls
aws ec2 describe-instances
gcloud run deploy --help
firebase emulators:start
wrangler dev
docker compose run --rm web pytest
python -c "import subprocess; subprocess.run(['git', 'status'])"
git fetch origin +refs/heads/a:refs/remotes/origin/a
git reset a.py
set -e; export A=1
"""


@pytest.mark.parametrize(("kind", "command"), [(k, c) for k, text in RISKY.items() for c in lines(text)])
def test_a_risk_is_found_whatever_surrounds_it(kind, command):
    assert kind in kinds(command)


@pytest.mark.parametrize("command", lines(HARMLESS))
def test_its_harmless_twin_has_no_effect(command):
    assert not kinds(command)


def test_tars_old_style_gives_each_option_its_value():
    assert paths("tar cfz a.tgz b", Kind.WRITE) == {"/work/a.tgz"}


def test_a_redirection_belongs_to_the_last_command_of_a_list():
    assert paths("cd /x && echo a > f 2>&1", Kind.REDIRECT) == {"/x/f"}


def test_a_move_names_both_ends():
    (effect,) = look("mv a /x/").effects
    assert (effect.kind, effect.path, effect.target) == (Kind.MOVE, "/work/a", "/x/a")


@pytest.mark.parametrize(
    "command",
    ["eval ls", "$x a", "$(echo ls)", "l? a", "ls 'a", "ls | sh", 'sh -c "$x"', "ls\0", "cat <<E\na"],
)
def test_what_cannot_be_followed_is_unreadable(command):
    assert Kind.UNREADABLE in kinds(command)


def test_runs_list_wrappers_and_what_they_wrap():
    runs = look('timeout 9 .venv/bin/python -m pytest -k "a b" $x').runs
    assert [run.program for run in runs] == ["timeout", "python", "pytest"]
    assert runs[-1].args == ("-k", "a b", UNKNOWN)


def test_a_lone_surrogate_is_unknown_text():
    assert paths("rm /x/a\ud800") == {"/x/a*"}


def test_a_large_here_document_stays_readable():
    assert kinds(EXTREMES["here-document"]) == {Kind.REDIRECT}


@pytest.mark.parametrize(
    "name", sorted(EXTREMES.keys() - {"here-document", "inline script", "chain", "expansions"})
)
def test_commands_past_the_limits_are_unreadable(name):
    assert Kind.UNREADABLE in kinds(EXTREMES[name])


@pytest.mark.parametrize(
    "command",
    [
        "))" * 2000 + " a" * 20_000,
        "a=xx; " + "a=$a$a; " * 60 + "$a",
        "f() { f; f; }; f",
        "for i in a b c d; do " * 15 + "ls" + "; done" * 15,
    ],
)
def test_short_commands_cannot_cause_endless_work(command):
    assert Kind.UNREADABLE in kinds(command)


def test_the_parser_is_loaded_on_first_use():
    code = "import sys, dsh_spotter.supervisors.review.risk; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
