// The tokens of tenon's SQL. The lexer reads bytes, and sees each that is not ASCII as a letter.
lexer grammar SqlLexer;

// frontend/antlr/tokens.cpp gives these types out. A keyword is a WORD that is found in a table of
// the names before UNIT: a rule for each would make the first query of a process much slower.
tokens {
  ALL, AND, ANTI, ANY, ARRAY, AS, ASC, ASOF, AT, BETWEEN, BOTH, BY, CASE, CAST, CHECK, COLLATE,
  COLUMNS, CONSTRAINT, CREATE, CROSS, CURRENT, DEFAULT, DESC, DESCRIBE, DISTINCT, ELSE, END,
  ENFORCED, ESCAPE, EXCEPT, EXCLUDE, EXISTS, EXTRACT, FALSE_, FETCH, FILTER, FIRST, FOLLOWING, FOR,
  FOREIGN, FROM, FULL, GENERATED, GLOB, GROUP, GROUPING, GROUPS, HAVING, IF, IGNORE, ILIKE, IN,
  INNER, INSERT, INTERSECT, INTERVAL, INTO, IS, ISNULL, JOIN, KEY, LAMBDA, LAST, LATERAL, LATEST,
  LEADING, LEFT, LIKE, LIMIT, MAP, MATERIALIZED, NAME, NATURAL, NEXT, NO, NOT, NOTNULL, NULLS,
  NULL_, OFFSET, ON, ONLY, OR, ORDER, OTHERS, OUTER, OVER, OVERLAY, PARTITION, PERCENT, PIVOT,
  POSITION, POSITIONAL, PRECEDING, PRECISION, PRIMARY, QUALIFY, RANGE, RECURSIVE, REFERENCES,
  RENAME, REPLACE, RESPECT, RETURNING, RIGHT, ROW, ROWS, SCHEMA, SELECT, SEMI, SET, SETS, SETTINGS,
  SHOW, SIMILAR, SOME, STREAM, STRUCT, SUBSTRING, SUMMARIZE, SYMMETRIC, TABLE, TABLESAMPLE, TEMP,
  TEMPORARY, THEN, TIES, TIME, TO, TRAILING, TRIM, TRUE_, TRY_CAST, UNBOUNDED, UNION, UNIQUE,
  UNKNOWN, UNPIVOT, USING, VALUES, VARIABLE, VARYING, WATERMARK, WHEN, WHERE, WINDOW, WITH, WITHIN,
  WITHOUT, ZONE,

  // DAY, HOURS and the like.
  UNIT,
  // A parenthesised list of plain literals after VALUES or IN. Such lists can be megabytes long,
  // and as one token they need no parse tree.
  LITERAL_ROW
}

OPEN          : '(' ;
CLOSE         : ')' ;
OPEN_BRACKET  : '[' ;
CLOSE_BRACKET : ']' ;
OPEN_BRACE    : '{' ;
CLOSE_BRACE   : '}' ;
COMMA         : ',' ;
SEMICOLON     : ';' ;
DOT           : '.' ;
COLON         : ':' ;
DOUBLE_COLON  : '::' ;
HASH          : '#' ;
BANG          : '!' ;
AT_SIGN       : '@' ;
TILDE         : '~' ;
PLUS          : '+' ;
MINUS         : '-' ;
STAR          : '*' ;
MODULO        : '%' ;
EQUALS        : '=' ;
NAMED         : '=>' | ':=' ;
COMPARISON    : '==' | '<>' | '!=' | '<' | '<=' | '>' | '>=' ;
DIVIDE        : '/' | '//' ;
POWER         : '^' | '**' ;
ARROW         : '->' | '->>' ;
OPERATOR
  : '||' | '&' | '|' | '<<' | '>>' | '^@' | '!~' | '!'? '~~' '*'? | '~~~'
  | '&&' | '@>' | '<@' | '<<=' | '>>='
  ;
OTHER_OPERATOR: '<->' | '<=>' | '!'? '~*' ;

NUMBER        : (DIGITS ('.' DIGITS?)? | '.' DIGITS) ([eE] [+-]? DIGITS)? ;
PARAMETER     : '?' | '$' [a-zA-Z0-9_]+ ;
WORD          : [a-zA-Z_] [a-zA-Z0-9_$]* ;
QUOTED        : ('"' ~'"'* '"')+ ;

// Two strings with a line break between them are one.
STRING
  : PLAIN_STRING ([ \t]* [\r\n] [ \t\r\n]* PLAIN_STRING)*
  | [eE] '\'' (~['\\] | '\\' . | '\'\'')* '\''
  ;
DOLLAR_STRING : ('$$' .*? '$$' | DOLLAR_TAG .*? DOLLAR_TAG) -> type(STRING) ;

SPACE         : [ \t\r\n\f\u000B]+ -> skip ;
LINE_COMMENT  : '--' ~[\r\n]* -> skip ;
COMMENT_START : '/*' -> skip, pushMode(COMMENT) ;

// Matches no rule of the parser, which then reports it.
STRAY         : . ;

fragment DIGITS       : [0-9] ('_'? [0-9])* ;
fragment PLAIN_STRING : ('\'' ~'\''* '\'')+ ;
fragment DOLLAR_TAG   : '$' [a-zA-Z_] [a-zA-Z0-9_]* '$' ;

mode COMMENT;

INNER_COMMENT : '/*' -> skip, pushMode(COMMENT) ;
COMMENT_END   : '*/' -> skip, popMode ;
COMMENT_TEXT  : (~[*/]+ | .) -> skip ;
