// The PTX scanner. Opcodes and modifiers are not keywords: "ld.global.f32" is a name and two dot
// words, so a new instruction needs no change here. The NUL after the text is the sentinel.
#include "lexer/token.h"

// The offset after the brace that closes a section, or NONE. The text between .source_begin and
// .source_end is in another language.
static uint32_t section_end(Slice text, uint32_t offset) {
    static const char *const quotes[][2] = {
        {".source_begin", ".source_end"}, {"\"", "\""}, {"//", "\n"}, {"/*", "*/"}};
    Slice rest = slice_from(text, offset);
    for (uint32_t depth = 1; depth;) {
        if (!rest.length)
            return NONE;
        size_t i = 0;
        while (i < COUNT_OF(quotes) && !slice_starts_with(rest, quotes[i][0]))
            i++;
        depth += (*rest.data == '{') - (*rest.data == '}');
        rest = slice_from(rest, i < COUNT_OF(quotes) ? strlen(quotes[i][0]) : 1);
        if (i < COUNT_OF(quotes) && !slice_skip_past(&rest, quotes[i][1]))
            return NONE;
    }
    return (uint32_t)(text.length - rest.length);
}

Token scanner_next(Scanner *scanner) {
    const unsigned char *base = (const unsigned char *)scanner->text.data;
    const unsigned char *limit = base + scanner->text.length;
    const unsigned char *cursor = base + scanner->offset, *marker = cursor, *start;
    int kind;

    for (;;) {
        start = cursor;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:define:YYLIMIT = limit;
        re2c:yyfill:enable = 0;
        re2c:eof = 0;

        // What web pages and editors slip in: no-break, zero-width and other Unicode spaces,
        // direction marks and the byte order mark.
        odd_space = "\xc2"? "\xa0" | "\xe2\x80" [\x80-\x8f\xa8-\xaf] | "\xe2\x81" [\x9f\xa0]
                  | "\xe3\x80\x80" | "\xef\xbb\xbf";
        follow   = [a-zA-Z0-9_$];
        name     = [a-zA-Z] follow* | [_$%] follow+;
        hex      = [0-9a-fA-F];
        exponent = [eE] [+-]? [0-9]+;
        integer  = ([0-9]+ | '0x' hex+ | '0b' [01]+) "U"?;
        decimal  = ([0-9]+ "." [0-9]* | "." [0-9]+) exponent? | [0-9]+ exponent;
        marker   = "#" [ \t]* "line"? [ \t]* [0-9]+ [ \t]+ ["] [^"\n]* ["] [ \t0-9]*;

        [ \t\r\n\f\v\x00]+ | odd_space          { continue; }
        "//" [^\n]* | "@@DWARF" [^\n]* | marker { continue; }
        "/*" ([^*] | "*"+ [^*/])* "*"+ "/"      { continue; }
        "/*"                                    { kind = TOKEN_OPEN_COMMENT; break; }

        // Notes for debuggers and profilers, which say nothing about the code.
        gap      = [ \t\r\n];
        language = ["] [^"\n]* ["] | integer;
        ".language" gap+ language (gap* "," gap* language)* { continue; }
        ".loc_intermediate" (gap+ integer){3}               { continue; }
        (".metadata_section" | ".nv_intermediate_source_section") gap* "{" {
            uint32_t end = section_end(scanner->text, (uint32_t)(cursor - base));
            if (end == NONE) { // It swallows the rest, and the grammar reports its start.
                scanner->offset = (uint32_t)scanner->text.length;
                return (Token){{(uint32_t)(start - base), (uint32_t)(cursor - base)}, TOKEN_DOT_WORD};
            }
            cursor = base + end;
            continue;
        }

        // Strings have no escapes, and may span lines.
        ["] [^"]* ["] { kind = TOKEN_STRING; break; }
        ["]           { kind = TOKEN_OPEN_STRING; break; }

        integer | "WARP_SZ"                  { kind = TOKEN_INTEGER; break; }
        decimal | '0f' hex{8} | '0d' hex{16} { kind = TOKEN_FLOAT; break; }
        name                                 { kind = TOKEN_NAME; break; }

        ".reg" | ".global" | ".shared" "::cta"? | ".local" | ".const" | ".param" | ".tex"
                                                     { kind = TOKEN_SPACE; break; }
        ".visible" | ".extern" | ".weak" | ".common" { kind = TOKEN_LINKAGE; break; }
        ".entry"                    { kind = TOKEN_ENTRY; break; }
        ".func"                     { kind = TOKEN_FUNC; break; }
        ".version"                  { kind = TOKEN_VERSION; break; }
        ".target"                   { kind = TOKEN_TARGET; break; }
        ".address_size"             { kind = TOKEN_ADDRESS_SIZE; break; }
        ".file"                     { kind = TOKEN_FILE; break; }
        ".loc"                      { kind = TOKEN_LOC; break; }
        ".pragma"                   { kind = TOKEN_PRAGMA; break; }
        ".section"                  { kind = TOKEN_SECTION; break; }
        ".alias"                    { kind = TOKEN_ALIAS; break; }
        ".align"                    { kind = TOKEN_ALIGN; break; }
        ".attribute"                { kind = TOKEN_ATTRIBUTE; break; }
        ".branchtargets"            { kind = TOKEN_BRANCH_TARGETS; break; }
        ".calltargets"              { kind = TOKEN_CALL_TARGETS; break; }
        ".callprototype"            { kind = TOKEN_CALL_PROTOTYPE; break; }
        "." follow+ ("::" follow+ (":" [0-9]+)?)* { kind = TOKEN_DOT_WORD; break; }

        "<<" { kind = TOKEN_SHIFT_LEFT; break; }
        ">>" { kind = TOKEN_SHIFT_RIGHT; break; }
        "<=" { kind = TOKEN_LESS_EQUAL; break; }
        ">=" { kind = TOKEN_GREATER_EQUAL; break; }
        "==" { kind = TOKEN_EQUAL; break; }
        "!=" { kind = TOKEN_NOT_EQUAL; break; }
        "&&" { kind = TOKEN_AND; break; }
        "||" { kind = TOKEN_OR; break; }
        [-+*/%<>=!~&|^?:;,@_(){}[\]] { kind = *start; break; }

        $                            { kind = TOKEN_END; break; }
        [\xc0-\xf7] [\x80-\xbf]{1,3} { kind = TOKEN_STRAY_CHARACTER; break; }
        *                            { kind = TOKEN_STRAY_CHARACTER; break; }
        */
    }

    // An unclosed comment or string swallows the rest of the text.
    bool unclosed = kind == TOKEN_OPEN_COMMENT || kind == TOKEN_OPEN_STRING;
    scanner->offset = (uint32_t)((unclosed ? limit : cursor) - base);
    return (Token){{(uint32_t)(start - base), (uint32_t)(cursor - base)}, kind};
}

uint32_t scanner_take_modifiers(Scanner *scanner) {
    const unsigned char *base = (const unsigned char *)scanner->text.data;
    const unsigned char *limit = base + scanner->text.length;
    const unsigned char *cursor = base + scanner->offset, *marker = cursor;
    /*!re2c
    ("." follow+ ("::" follow+ (":" [0-9]+)?)*)+ { return scanner->offset = (uint32_t)(cursor - base); }
    $                              { return scanner->offset; }
    *                              { return scanner->offset; }
    */
}
