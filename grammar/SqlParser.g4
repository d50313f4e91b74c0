// The part of DuckDB's dialect that tenon accepts, and the streaming forms.
//
// SQL that tenon lacks is matched only as far as its first words, where `refuse` throws. Every
// choice is settled within a few tokens, which keeps parsing linear and ANTLR's caches bounded.
parser grammar SqlParser;

options { tokenVocab = SqlLexer; }

@members {
/// Throws error[unsupported] for the construct that the last `tokens` tokens begin.
virtual void refuse(std::string_view construct, int tokens = 1) = 0;
virtual void refuse_statement() = 0;
}

// Statements

script : statement? (';' statement?)* EOF ;

statement
  : create
  | insert
  | SET (option | TIME ZONE optionValue | VARIABLE name {refuse("SET VARIABLE", 3);})
  | query (SETTINGS option (',' option)*)?
  | (WORD | DESC) {refuse_statement();}
  ;

create
  : CREATE (OR REPLACE)? (TEMP | TEMPORARY)?
    ( SCHEMA ifNotExists? name
    | (TABLE | STREAM) ifNotExists? qualifiedName
      ('(' element (',' element)* ','? ')' | nameList AS {refuse("CREATE TABLE ... AS");})?
      (WITH '(' option (',' option)* ','? ')')?
      (AS {refuse("CREATE TABLE ... AS");})?
    | (WORD | UNIQUE | RECURSIVE) {refuse_statement();}
    )
  ;

ifNotExists : IF NOT EXISTS ;

element
  : name type columnConstraint*
  | name AS {refuse("a generated column");}
  | (CONSTRAINT name)? (primaryKey nameList (NOT ENFORCED)? | uncheckedConstraint)
  | WATERMARK FOR name AS operand
  ;

columnConstraint
  : (CONSTRAINT name)?
    ( NOT? NULL_
    | primaryKey (NOT ENFORCED)?
    | DEFAULT operand
    | uncheckedConstraint
    | COLLATE {refuse("COLLATE");}
    | (GENERATED | AS) {refuse("a generated column");}
    | USING {refuse("USING COMPRESSION");}
    )
  ;

primaryKey : PRIMARY KEY ;

uncheckedConstraint
  : UNIQUE {refuse("a UNIQUE constraint");}
  | CHECK {refuse("a CHECK constraint");}
  | (FOREIGN | REFERENCES) {refuse("a FOREIGN KEY constraint");}
  ;

option : (STRING | label ('.' label)*) (('=' | TO) optionValue)? ;

optionValue : STRING | '-'? NUMBER (WORD | UNIT)? | interval | label | collection ;

collection
  : '[' items+=STRING (',' items+=STRING)* ','? ']'
  | '{' member (',' member)* ','? '}'
  ;

member : (STRING | label) ':' (STRING | label) ;

insert
  : INSERT (OR {refuse("INSERT OR REPLACE or IGNORE");})? INTO qualifiedName nameList?
    ( values
    | '(' values ')'
    | BY {refuse("INSERT BY NAME or POSITION");}
    | DEFAULT {refuse("INSERT ... DEFAULT VALUES");}
    | '('* (SELECT | FROM | WITH | TABLE) {refuse("INSERT ... SELECT");}
    )
    (ON {refuse("ON CONFLICT");} | RETURNING {refuse("RETURNING");})?
  ;

// Queries

query : plainQuery | '(' query ')' setOperation* queryTail ;

// A query that does not begin with a parenthesis.
plainQuery : (withClause setOperand | queryBody) setOperation* queryTail ;

setOperation : (UNION | EXCEPT | INTERSECT) (ALL | DISTINCT)? (BY NAME)? setOperand ;

setOperand : queryBody | '(' query ')' ;

withClause : WITH RECURSIVE? cte (',' cte)* ;

cte
  : name nameList? (USING {refuse("a recursive CTE with USING KEY");})?
    AS (NOT? MATERIALIZED)? '(' query ')'
  ;

queryBody
  : (selectClause fromClause? | fromClause selectClause?) (WHERE where=expression)?
    groupClause? (HAVING having=expression)? windowClause? (QUALIFY qualify=expression)?
  | values
  | TABLE qualifiedName
  | (PIVOT | UNPIVOT | DESCRIBE | SHOW | SUMMARIZE) {refuse_statement();}
  ;

groupClause : GROUP BY (ALL | '*' | groupItem (',' groupItem)* ','?) ;

groupItem : '(' ')' | GROUPING SETS {refuse("GROUPING SETS", 2);} | expression ;

windowClause : WINDOW namedWindow (',' namedWindow)* ;

namedWindow : name AS window ;

queryTail
  : orderClause? (limitClause offsetClause? | offsetClause limitClause?)?
    (USING WORD {refuse("USING SAMPLE", 2);})?
  ;

orderClause : ORDER BY ((ALL | '*') direction | orderItem (',' orderItem)* ','?) ;

orderItem : expression direction ;

direction : (ASC | DESC)? (NULLS (FIRST | LAST))? ;

limitClause
  : LIMIT (ALL | expression (('%' | PERCENT) {refuse("a LIMIT in percent");})?)
  | FETCH (FIRST | NEXT) (NUMBER | '(' expression ')')? (ROW | ROWS) ONLY
  ;

offsetClause : OFFSET expression (ROW | ROWS)? ;

selectClause
  : SELECT (ALL | DISTINCT (ON '(' expressionList ')')?)? selectItem (',' selectItem)* ','?
  ;

selectItem
  : star (AS label | bareLabel)?
  | name ':' expression
  | expression (AS (label | STRING) | bareLabel)?
  ;

star
  : (name '.' (label '.')*)? '*'
    (EXCLUDE ('(' qualifiedName (',' qualifiedName)* ','? ')' | qualifiedName))?
    (REPLACE ('(' replacement (',' replacement)* ','? ')' | replacement))?
    (RENAME ('(' renaming (',' renaming)* ','? ')' | renaming))?
    ( NOT? (LIKE | ILIKE | GLOB | SIMILAR) {refuse("choosing columns by a pattern");}
    | (infix | '::' | IS) {refuse("* inside an expression");}
    )?
  ;

replacement : expression AS name ;

renaming : qualifiedName AS name ;

values : VALUES row (',' row)* ','? ;

row : LITERAL_ROW | '(' expressionList ')' ;

// FROM

fromClause : FROM joinChain (',' joinChain)* ','? ;

joinChain : (source | values tableAlias) join* ;

// `a JOIN b JOIN c ON x ON y` joins b with c first.
join
  : joinType joinChain (ON expression | USING nameList)
  | (CROSS JOIN | NATURAL joinType) source
  | POSITIONAL {refuse("POSITIONAL JOIN");}
  ;

joinType : (joinForm joinKind? | joinKind joinForm?)? JOIN ;

joinForm : ASOF | LATEST ;

joinKind : INNER | (LEFT | RIGHT | FULL) OUTER? | SEMI | ANTI ;

// The alias is not greedy, so that `a LATEST JOIN b` has none.
source : (name ':')? LATERAL? sourceBody tableAlias?? refusedSourceClause? ;

sourceBody
  : qualifiedName
  | STRING
  | TABLE '(' qualifiedName ')'
  | word '(' (tableArgument (',' tableArgument)*)? ')' (WITH ordinality=WORD)?
  | '(' plainQuery ')'
  | '(' source join* setOperation* queryTail ')'
  ;

tableArgument
  : label '=' optionValue
  | (label NAMED)? (TABLE qualifiedName | expression)
  ;

tableAlias : (AS (name | STRING) | name) nameList? ;

refusedSourceClause
  : TABLESAMPLE {refuse("TABLESAMPLE");}
  | PIVOT {refuse("PIVOT");}
  | UNPIVOT {refuse("UNPIVOT");}
  | AT {refuse("time travel with AT");}
  | FOR WORD {refuse("FOR SYSTEM_TIME or FOR UPDATE", 2);}
  ;

// Expressions

expression : conjunction (OR conjunction)* ;

conjunction : predicate (AND predicate)* ;

// Terms and operators in the order written: frontend/operator_stack.cpp applies their precedence.
// A rule for each level would cost a stack frame and a tree node for each level of every operand.
predicate : term operation* ;

// A predicate that cannot hold AND, IN or NOT NULL, for the places where those mean something else.
operand : term (infix term)* ;

operation
  : infix (term | (ANY | SOME | ALL) '(' (query | expression) ')')
  | NOT? (LIKE | ILIKE | GLOB | SIMILAR TO) term
  | ESCAPE term
  | NOT? BETWEEN (SYMMETRIC {refuse("BETWEEN SYMMETRIC");})? operand AND term
  | NOT? IN
    ( row | STRING | '(' plainQuery ')' | '(' '(' query ')' setOperation+ queryTail ')'
    | qualifiedName arguments? | listOfValues | (CAST | TRY_CAST) '(' expression AS type ')'
    )
  | IS NOT? (NULL_ | UNKNOWN | TRUE_ | FALSE_ | DISTINCT FROM term)
  | ISNULL | NOTNULL | NOT NULL_
  | AT TIME ZONE term
  | COLLATE {refuse("COLLATE");}
  | OTHER_OPERATOR {refuse("this distance or pattern operator");}
  | '!' {refuse("the factorial operator");}
  ;


infix : '=' | COMPARISON | OPERATOR | ARROW | '~' | '+' | '-' | '*' | DIVIDE | '%' | POWER ;

term : prefixes+=(NOT | '-' | '+' | '~' | '@')* primary postfix* ;

postfix
  : '::' type
  | '.' label arguments?
  | '[' index=expression? (slice=':' last=expression? (':' {refuse("a slice's step");})?)? ']'
  ;

primary
  : (NUMBER | STRING | NULL_ | TRUE_ | FALSE_ | DEFAULT)               # literal
  | name                                                               # column
  | (word | LEFT | RIGHT | GLOB) arguments STRING?                     # call
  | '(' plainQuery ')'                                                 # subquery
  | '(' expression ((',' expression)+ | setOperation+ queryTail)? ')'  # parenthesised
  | EXISTS '(' query ')'                                               # exists
  | word PRECISION? timeZone? STRING                                   # typedLiteral
  | interval                                                           # intervalLiteral
  | '#' NUMBER                                                         # positional
  | (CAST | TRY_CAST) '(' expression AS type ')'                       # cast
  | CASE subject=expression? whenClause+ (ELSE other=expression)? END  # caseWhen
  | EXTRACT '(' (name | STRING) FROM expression ')'                    # extract
  | POSITION '(' operand IN operand ')'                                # position
  | SUBSTRING '(' expression substringRange ')'                        # substring
  | TRIM '(' (BOTH | LEADING | TRAILING)?
    (FROM expressionList | expression (FROM expressionList | ',' expressionList)?) ')'  # trim
  | listOfValues                                                       # list
  | '{' structField (',' structField)* ','? '}'                        # struct
  | refusedPrimary                                                     # refused
  ;

listOfValues : ARRAY? '[' expressionList? (FOR {refuse("a list comprehension");})? ']' ;
structField : (STRING | label) ':' expression ;

refusedPrimary
  : ARRAY '(' {refuse("ARRAY of a subquery", 2);}
  | MAP '{' {refuse("making a map", 2);}
  | COLUMNS '(' {refuse("COLUMNS(...)", 2);}
  | OVERLAY '(' {refuse("OVERLAY", 2);}
  | PARAMETER {refuse("a parameter");}
  ;

arguments
  : '(' (DISTINCT | ALL)? ((name '.')? '*' | argument (',' argument)* ','?)? inner=orderClause?
    ((IGNORE | RESPECT) NULLS)? ')'
    (WITHIN GROUP '(' within=orderClause ')')?
    (FILTER '(' WHERE? filter=expression ')')?
    (OVER (window | over=name))?
  ;

window : '(' name?? (PARTITION BY expressionList)? orderClause? frame? ')' ;

frame
  : (ROWS | RANGE | GROUPS) (BETWEEN frameBound AND frameBound | frameBound)
    (EXCLUDE (CURRENT ROW | GROUP | TIES | NO OTHERS))?
  ;

frameBound : CURRENT ROW | (UNBOUNDED | operand) (PRECEDING | FOLLOWING) ;

argument
  : NUMBER (WORD | UNIT)  // A duration, such as `10s`.
  | named=name NAMED expression
  | LAMBDA parameters+=name (',' parameters+=name)* ':' expression
  | (SELECT | FROM) {refuse("a subquery without parentheses of its own");}
  | expression
  ;

whenClause : WHEN expression THEN expression ;

substringRange
  : ',' expressionList
  | FROM first=expression (FOR length=expression)?
  | FOR length=expression (FROM first=expression)?
  ;

interval
  : INTERVAL (STRING | NUMBER | '(' expression ')')
    (UNIT (TO {refuse("an INTERVAL with a range of units");})?)?
  ;

expressionList : expression (',' expression)* ','? ;

// Types

type
  : ( (STRUCT | ROW) '(' label type (',' label type)* ','? ')'
    | MAP '(' type ',' type ')'
    | UNION {refuse("the type UNION");}
    | name (PRECISION | VARYING)?
      ('(' (NUMBER (',' NUMBER)? | STRING {refuse("the type ENUM");}) ')')? timeZone?
    )
    ('[' (NUMBER {refuse("an array of a fixed size");})? ']')*
  ;

// A type that an option gives as a string.
loneType : type EOF ;

timeZone : (WITH | WITHOUT) TIME ZONE ;

// Names

nameList : '(' name (',' name)* ','? ')' ;

qualifiedName : name ('.' label)* ;

// What can name a column without AS.
bareLabel : WORD | QUOTED | ENFORCED | LATEST | SETTINGS | STREAM | WATERMARK | clauseWord ;

// Keywords only within GROUP BY, ORDER BY, OVER, SET and UNION.
clauseWord
  : ASC | CURRENT | DESC | FOLLOWING | GROUPING | GROUPS | IGNORE | LAST | NAME | NO | NULLS
  | OTHERS | PARTITION | PRECEDING | RANGE | RESPECT | SETS | TIES | UNBOUNDED | VARIABLE
  ;

// What can name a function or begin a typed literal.
word
  : WORD | QUOTED | UNIT | ENFORCED | ESCAPE | EXCLUDE | FILTER | FIRST | IF | INSERT | KEY | LATEST
  | MAP | MATERIALIZED | NEXT | OVER | PERCENT | PRECISION | RECURSIVE | RENAME | REPLACE | ROW
  | ROWS | SCHEMA | SET | SETTINGS | STREAM | STRUCT | TEMP | TEMPORARY | TIME | UNKNOWN | VARYING
  | WATERMARK | WITHIN | WITHOUT | ZONE | clauseWord
  ;

// What can name a table or a column.
name
  : word
  | BETWEEN | COLUMNS | EXISTS | EXTRACT | GENERATED | INTERVAL | OVERLAY | POSITION | SUBSTRING
  | TRIM | TRY_CAST | VALUES
  ;

// What can stand after a dot or after AS: any word.
label : name | reserved ;

reserved
  : ALL | AND | ANTI | ANY | ARRAY | AS | ASOF | AT | BOTH | BY | CASE | CAST | CHECK
  | COLLATE | CONSTRAINT | CREATE | CROSS | DEFAULT | DESCRIBE | DISTINCT | ELSE | END | EXCEPT
  | FALSE_ | FETCH | FOR | FOREIGN | FROM | FULL | GLOB | GROUP | HAVING | ILIKE | IN | INNER
  | INTERSECT | INTO | IS | ISNULL | JOIN | LAMBDA | LATERAL | LEADING | LEFT | LIKE | LIMIT
  | NATURAL | NOT | NOTNULL | NULL_ | OFFSET | ON | ONLY | OR | ORDER | OUTER | PIVOT | POSITIONAL
  | PRIMARY | QUALIFY | REFERENCES | RETURNING | RIGHT | SELECT | SEMI | SHOW | SIMILAR | SOME
  | SUMMARIZE | SYMMETRIC | TABLE | TABLESAMPLE | THEN | TO | TRAILING | TRUE_ | UNION | UNIQUE
  | UNPIVOT | USING | WHEN | WHERE | WINDOW | WITH
  ;
