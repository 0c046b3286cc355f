package parser

import (
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"

	"github.com/dowser/dowser/types"
)

const (
	// MaxDepth is how deeply the nodes of a tree may nest.
	MaxDepth = 400
	// maxEstimate bounds the depth as estimated from tokens. The grammar's
	// stack lasts to more than twice this.
	maxEstimate = 10_000
)

func tooDeep() error {
	return types.Errorf(types.StatementTooComplex, "statement is too deeply nested: the limit is %d levels", MaxDepth).
		WithHint("Write a long chain of operators or unions as an IN list, a VALUES list or balanced groups.")
}

// group is what lies between a pair of brackets. Its depth is at most its
// chain, plus the operators of one term, plus the depth of one group inside.
type group struct {
	// chain counts the joins and set operations. Each nests all that precedes it.
	chain int
	// term counts the tokens that may nest, since the last comma, AND or OR.
	term int
	// longest is the greatest term, and inner the greatest depth of a group within.
	longest, inner int
	// betweens counts the ANDs to come that belong to a BETWEEN.
	betweens int
	// cases holds the term at each open CASE. They are not groups, because CASE
	// and END can also be column labels, which would split a chain.
	cases []int
}

func (g *group) depth() int { return g.chain + g.longest + g.inner }

func (g *group) extend() {
	g.term++
	g.longest = max(g.longest, g.term)
}

// restart begins the next term.
func (g *group) restart() {
	g.term = 0
	if len(g.cases) > 0 {
		g.term = g.cases[len(g.cases)-1]
	}
}

// checkTokens refuses text that might be too deep to parse safely.
func checkTokens(sql string) error {
	// Each level takes at least a byte.
	if len(sql) <= maxEstimate {
		return nil
	}
	scan, err := pg_query.Scan(sql)
	if err != nil {
		return grammarError(sql, err)
	}
	if estimateDepth(scan.Tokens) > maxEstimate {
		return tooDeep()
	}
	return nil
}

func estimateDepth(tokens []*pg_query.ScanToken) int {
	open, deepest := []group{{}}, 0
	previous := pg_query.Token_NUL
	for _, token := range tokens {
		g, kind := &open[len(open)-1], token.Token
		if isComment(token) {
			continue
		}
		if token.KeywordKind != pg_query.KeywordKind_NO_KEYWORD && (previous == pg_query.Token_ASCII_46 || previous == pg_query.Token_AS) {
			kind = pg_query.Token_IDENT // After a dot or AS, any word is a name.
		}
		previous = kind
		switch kind {
		case pg_query.Token_CASE:
			g.cases = append(g.cases, g.term+1)
			g.extend()
		case pg_query.Token_END_P:
			if len(g.cases) > 0 {
				g.term = max(g.term, g.cases[len(g.cases)-1])
				g.cases = g.cases[:len(g.cases)-1]
			}
		case pg_query.Token_ASCII_40, pg_query.Token_ASCII_91: // ( [
			open = append(open, group{})
		case pg_query.Token_ASCII_41, pg_query.Token_ASCII_93: // ) ]
			if len(open) > 1 {
				outer := &open[len(open)-2]
				outer.inner = max(outer.inner, g.depth()+1)
				open = open[:len(open)-1]
			}
		case pg_query.Token_ASCII_59: // ;
			if len(open) == 1 {
				*g = group{}
			}
		case pg_query.Token_UNION, pg_query.Token_INTERSECT, pg_query.Token_EXCEPT, pg_query.Token_JOIN:
			g.chain++
		case pg_query.Token_BETWEEN:
			g.betweens++
			g.extend()
		case pg_query.Token_AND:
			if g.betweens > 0 {
				g.betweens--
			} else {
				g.restart()
			}
		case pg_query.Token_ASCII_44, pg_query.Token_OR, pg_query.Token_WHEN: // ,
			g.restart()
		case pg_query.Token_IDENT, pg_query.Token_ICONST, pg_query.Token_FCONST, pg_query.Token_SCONST, pg_query.Token_PARAM:
		default:
			g.extend()
		}
		deepest = max(deepest, len(open)+open[len(open)-1].depth())
	}
	return deepest
}

// parseWithinDepth parses text that checkTokens has passed.
func parseWithinDepth(sql string) (*pg_query.ParseResult, error) {
	encoded, err := pgparser.ParseToProtobuf(sql)
	if err != nil {
		return nil, grammarError(sql, err)
	}
	// A level is two messages: a Node, and what it holds.
	decoder := proto.UnmarshalOptions{RecursionLimit: 2 * MaxDepth}
	var result pg_query.ParseResult
	if err := decoder.Unmarshal(encoded, &result); err != nil {
		if strings.Contains(err.Error(), "recursion") {
			return nil, tooDeep()
		}
		return nil, grammarError(sql, err)
	}
	return &result, nil
}
