"""The SQL of a scorecard's results, given one column with the points of each term."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from sqlglot import exp

from binwright.core.sql.dialects import Dialect
from binwright.core.sql.expression import cast_to_double
from binwright.core.sql.literals import build_column_reference, build_literal
from binwright.scoring.card import Card
from binwright.scoring.reasons import compute_reference_points

# The columns that one SELECT adds, by name.
type Projection = dict[str, exp.Expr]


@dataclass(frozen=True)
class ResultBuilder:
    """Builds the expressions over the columns `points_1`, `points_2` and so on."""

    card: Card
    dialect: Dialect
    reason_count: int = 0

    @property
    def points_names(self) -> list[str]:
        return self._make_names("points")

    def build_score_sum(self, terms: Sequence[exp.Expr]) -> exp.Expr:
        """Add `terms` in the order of `Card.sum_points`, so that both sums round identically."""
        if self.card.constant or not terms:
            terms = [self._build_points_literal(self.card.constant), *terms]
        return _add_terms(terms)

    def build_intermediate_projections(self) -> list[Projection]:
        """Return the steps between the points and the results; each reads the earlier ones."""
        points = self._make_references("points")
        projections = [{"score": self.build_score_sum(points)}]
        if self.reason_count and points:
            losses = (
                exp.Sub(
                    this=self._build_points_literal(compute_reference_points(term)),
                    expression=reference.copy(),
                )
                for term, reference in zip(self.card.terms, points, strict=True)
            )
            projections[0] |= zip(self._make_names("loss"), losses, strict=True)
            ranks = map(self._build_rank, range(len(points)))
            projections.append(dict(zip(self._make_names("rank"), ranks, strict=True)))
        return projections

    def build_results(self, *, probability: bool, grade: bool) -> Projection:
        """Return the columns of `compute_result_columns`, without the points of each term."""
        results: Projection = {"score": self._build_score()}
        if probability:
            results["probability"] = self._build_probability()
        if grade:
            results["grade"] = self._build_grade()
        return results | dict(self._generate_reasons())

    def _build_probability(self) -> exp.Expr:
        scaling, one = self.card.scaling, self._build_double(1.0)
        difference = exp.paren(self._build_score() - self._build_double(scaling.offset))
        log_odds = exp.Div(this=difference, expression=self._build_double(scaling.factor))
        denominator = exp.paren(one + exp.Exp(this=log_odds))
        return exp.Div(this=one.copy(), expression=denominator)

    def _build_grade(self) -> exp.Expr:
        grades, case = self.card.get_grades(), exp.case()
        for cutoff, label in zip([*grades.cutoffs, None], grades.labels, strict=True):
            score = self._build_score()
            condition = (
                score.is_(exp.Null()).not_()
                if cutoff is None
                else score >= self._build_double(cutoff)
            )
            case.when(condition, build_literal(label, self.dialect), copy=False)
        return case

    def _generate_reasons(self) -> Iterator[tuple[str, exp.Expr]]:
        """Yield the columns of `compute_reason_codes`, which are NULL where the score is."""
        names = [build_literal(term.name, self.dialect) for term in self.card.terms]
        for rank in range(1, self.reason_count + 1):
            no_reason = self.dialect.fill_template(self.dialect.as_text, exp.Null())
            yield f"reason_{rank}", self._select_by_rank(rank, names, no_reason)
            losses, no_loss = self._make_references("loss"), self._build_points_literal(0.0)
            yield f"points_lost_{rank}", self._select_by_rank(rank, losses, no_loss)

    def _build_rank(self, term_index: int) -> exp.Expr:
        """Return the rank of a term's loss, or NULL without a loss. The first of equals leads."""
        losses, one = self._make_references("loss"), build_literal(1, self.dialect)
        loss, zero = losses[term_index], build_literal(0, self.dialect)
        indicators = (
            exp.case().when(other >= loss if index < term_index else other > loss, one).else_(zero)
            for index, other in enumerate(losses)
            if index != term_index
        )
        return exp.case().when(loss > zero, _add_terms([one, *indicators]), copy=False)

    def _select_by_rank(self, rank: int, values: Sequence[exp.Expr], default: exp.Expr) -> exp.Expr:
        case = exp.case().when(self._build_score().is_(exp.Null()), exp.Null())
        for reference, value in zip(self._make_references("rank"), values, strict=True):
            case.when(reference.eq(rank), value.copy(), copy=False)
        return case.else_(default, copy=False)

    def _build_score(self) -> exp.Column:
        return build_column_reference("score", self.dialect)

    def _build_points_literal(self, points: float) -> exp.Expr:
        if self.card.scaling.whole_points:
            return build_literal(int(points), self.dialect)
        return self._build_double(points)

    def _build_double(self, number: float) -> exp.Expr:
        literal = cast_to_double(build_literal(float(number), self.dialect), self.dialect)
        return exp.paren(literal) if number < 0 else literal

    def _make_names(self, prefix: str) -> list[str]:
        return [f"{prefix}_{number}" for number in range(1, len(self.card.terms) + 1)]

    def _make_references(self, prefix: str) -> list[exp.Column]:
        return [build_column_reference(name, self.dialect) for name in self._make_names(prefix)]


def _add_terms(terms: Iterable[exp.Expr]) -> exp.Expr:
    return reduce(lambda left, right: exp.Add(this=left, expression=right), terms)
