"""A script as `nodes`. Only node types named here are accepted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dsh_spotter.evidence.shell.heredocs import Heredoc, extract
from dsh_spotter.evidence.shell.limits import Budget, UnreadableError
from dsh_spotter.evidence.shell.nodes import (
    Block,
    Chain,
    Choice,
    Command,
    Function,
    Loop,
    Pipeline,
    Redirect,
    Statement,
    Text,
    Word,
)
from dsh_spotter.evidence.shell.syntax import check_blanks, confirms, tree
from dsh_spotter.evidence.shell.words import WordReader

if TYPE_CHECKING:
    from tree_sitter import Node

_JOINED = {"list", "pipeline", "redirected_statement", "negated_command"}
_REDIRECTS = {"file_redirect", "herestring_redirect"}
_EXPRESSIONS = {"unary_expression", "binary_expression", "parenthesized_expression"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}


def parse(script: str, budget: Budget) -> Statement:
    """Raises `UnreadableError`."""
    source = code = script.encode()
    heredocs: dict[int, Heredoc] = {}
    mistaken: set[int] = set()
    while True:
        if b"<<" in source:
            code, heredocs = extract(source, mistaken, budget)
        budget.parse(code)
        root = tree(code, budget)
        # A `<<` inside a string or a comment opens nothing.
        wrong = next(
            (doc for at, doc in heredocs.items() if not confirms(root, code, at, doc.line_end)), None
        )
        if wrong is None:
            break
        mistaken.add(wrong.origin)
    if root.has_error:
        raise UnreadableError("a syntax error")
    check_blanks(root, code)
    return _Reader(code, heredocs, budget).block(root.children)


class _Reader:
    def __init__(self, code: bytes, heredocs: dict[int, Heredoc], budget: Budget) -> None:
        self._code = code
        self._heredocs = heredocs
        self._budget = budget
        self._words = WordReader(code, budget, self.block, lambda script: parse(script, budget))

    def block(self, nodes: Sequence[Node]) -> Statement:
        statements: list[Statement] = []
        with self._budget:
            for node in nodes:
                kind = node.type
                if kind == "&" and statements:
                    statements[-1] = Block([statements[-1]], subshell=True)
                elif kind == "comment":
                    self._check_comment(node)
                elif node.is_named:
                    statements.append(self._statement(node))
        return statements[0] if len(statements) == 1 else Block(statements)

    def _check_comment(self, node: Node) -> None:
        before = self._code[max(0, node.start_byte - 2) : node.start_byte]
        if before[-1:] not in b" \t\n;&|(" or (len(before) == 2 and before.startswith(b"\\")):
            raise UnreadableError("a # that may not start a comment")

    def _statement(self, node: Node) -> Statement:
        kind, children = node.type, node.children
        self._budget.spend(1 + len(children))
        if kind in _SIMPLE and children[-1].type == "subshell" and self._words.text(children[0]) == "time":
            return self.block(children[1:])
        if kind in _SIMPLE:
            return self._command(children)
        if kind in _JOINED or kind in _REDIRECTS:
            return self._chain(node)
        match kind:
            case "variable_assignment":
                return self._command([node])
            case "test_command":
                return self._test(children)
            case "subshell":
                return Block([self.block(children)], subshell=True)
            case "compound_statement" if children[0].type == "((":
                return self._arithmetic(children)
            case "compound_statement" | "do_group":
                return self.block(children)
            case "if_statement":
                return Choice(list(self._arms(children)))
            case "case_statement":
                return self._case(node)
            case "while_statement":
                return Loop(self.block(children))
            case "for_statement":
                values = self._words.words(node.children_by_field_name("value"))
                return Loop(self.block(children[-1:]), self._words.text(children[1]), values)
            case "c_style_for_statement":
                return Loop(Block([self._arithmetic(children[1:-1]), self.block(children[-1:])]))
            case "function_definition":
                name, *body = node.named_children
                return Function(self._words.text(name), self.block(body))
        raise UnreadableError(f"unusual syntax ({kind})")

    def _chain(self, node: Node) -> Statement:
        """tree-sitter hangs a redirection on the whole list before it, so the list is grouped afresh."""
        links: list[tuple[str, Statement]] = []
        stages: list[Statement] = []
        operator, negated, expecting = "", False, True
        waiting = [node]
        while waiting:
            item = waiting.pop()
            kind = item.type
            if kind in _JOINED:
                waiting += reversed(item.children)
            elif kind in ("&&", "||"):
                links.append((operator, _pipeline(stages, negated)))
                stages, operator, negated, expecting = [], kind, False, True
            elif kind in ("|", "|&"):
                expecting = True
            elif kind == "!":
                negated = not negated
            elif kind == "comment":
                self._check_comment(item)
            elif kind in _REDIRECTS or kind == "heredoc_redirect":
                stages.append(self._redirected(Command() if expecting else stages.pop(), item))
                expecting = False
            else:
                stages.append(self._statement(item))
                expecting = False
        links.append((operator, _pipeline(stages, negated)))
        return Chain(links[0][1], links[1:]) if len(links) > 1 else links[0][1]

    def _redirected(self, statement: Statement, node: Node) -> Statement:
        redirect, arguments = self._redirect(node)
        if isinstance(statement, Command):
            statement.words += arguments
        elif arguments:
            raise UnreadableError("a syntax error")
        else:
            statement = statement if isinstance(statement, Block) else Block([statement])
        statement.redirects.append(redirect)
        return statement

    def _redirect(self, node: Node) -> tuple[Redirect, list[Word]]:
        """The words after a redirection's own are the command's, though tree-sitter puts them here."""
        if node.type == "heredoc_redirect":
            raise UnreadableError("a here-document whose end is unclear")
        children = node.children
        descriptor = self._words.text(children[0]) if children[0].is_named else ""
        operator, *rest = children[1:] if descriptor else children
        words = self._words.words(rest)
        if doc := self._heredocs.get(operator.start_byte):
            body = self._words.scan(doc.body) if doc.expands else doc.body
            return Redirect("<<<", body, descriptor), words[1:]
        if operator.type in (">&-", "<&-"):
            return Redirect(">&", "-", descriptor), words
        if not words:
            raise UnreadableError("a syntax error")
        return Redirect(operator.type, words[0], descriptor), words[1:]

    def _command(self, children: Sequence[Node]) -> Command:
        command = Command()
        pending: list[Node] = []
        for child in children:
            kind = child.type
            if kind in _REDIRECTS:
                command.words += self._words.words(pending)
                pending = []
                self._redirected(command, child)
            elif kind == "variable_assignment":
                name, operator, *rest = child.children
                value = self._words.value(rest[0]) if rest else ""
                label = self._words.text(name) + operator.type[:-1]
                if name.type != "variable_name":
                    value = [self._words.opaque(self._words.text(child), harmless=False)]
                if pending or command.words:
                    parts = [Text(value)] if isinstance(value, str) else value
                    command.words += [*self._words.words(pending), [Text(f"{label}="), *parts]]
                    pending = []
                else:
                    command.assignments.append((label, value))
            else:
                pending.append(child)
        command.words += self._words.words(pending)
        return command

    def _test(self, children: Sequence[Node]) -> Command:
        leaves: list[Node] = []
        waiting = list(reversed(children))
        while waiting:
            node = waiting.pop()
            if node.type in _EXPRESSIONS:
                waiting += reversed(node.children)
            else:
                leaves.append(node)
        if children[0].type == "[":  # An ordinary command, in which `>` would be a redirection.
            return Command(self._words.words(leaves))
        words: list[Word] = []
        for node in leaves:
            if node.type in ("regex", "extglob_pattern"):
                words.append(self._words.pattern(node))
            else:
                words += self._words.words([node]) if node.is_named else [node.type]
        if self._code[children[0].end_byte] not in b" \t\n":  # `[[x` is a program's name.
            raise UnreadableError("unusual spacing")
        return Command(words)

    def _arithmetic(self, nodes: Sequence[Node]) -> Command:
        text = self._code[nodes[0].start_byte : nodes[-1].end_byte].decode()
        return Command([":", [self._words.opaque(text, harmless=False)]])

    def _arms(self, children: Sequence[Node]) -> Iterator[tuple[Statement, Statement]]:
        own = [child for child in children if child.type not in ("elif_clause", "else_clause")]
        then = next((index for index, child in enumerate(own) if child.type == "then"), 0)
        yield self.block(own[:then]), self.block(own[then:])
        for child in children:
            if child.type in ("elif_clause", "else_clause"):
                yield from self._arms(child.children)

    def _case(self, node: Node) -> Choice:
        subject = self._words.words(node.children_by_field_name("value"))
        arms: list[tuple[Statement, Statement]] = [(Command([":", *subject]), Block([]))]
        for item in node.children:
            if item.type == "case_item":
                patterns = item.children_by_field_name("value")
                body = [child for child in item.children if child not in patterns]
                arms.append((Command([":", *self._words.words(patterns)]), self.block(body)))
        return Choice(arms)


def _pipeline(stages: list[Statement], negated: bool) -> Statement:
    return stages[0] if len(stages) == 1 and not negated else Pipeline(stages, negated)
