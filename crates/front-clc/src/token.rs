//! Tokens, as both the preprocessor and the parser see them.

use crate::context::Symbol;
use crate::source::Position;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// The spelling, unless the kind implies it.
    pub symbol: Option<Symbol>,
    pub position: Position,
    pub after_space: bool,
    /// This name was met while its own macro was being expanded, so it is never replaced.
    pub hidden: bool,
}

impl Token {
    pub fn new(kind: Kind, position: Position) -> Token {
        Token { kind, symbol: None, position, after_space: false, hidden: false }
    }

    pub fn identifier(&self) -> Option<Symbol> {
        self.symbol.filter(|_| self.kind == Kind::Identifier)
    }
}

macro_rules! kinds {
    (punctuators { $($punctuator:ident = $text:literal $(| $digraph:literal)?,)* }
     keywords { $($keyword:ident = $($word:literal)|+,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            Identifier,
            Number,
            Character,
            String,
            /// A character that starts no token, which is an error only if it reaches the parser.
            Stray,
            /// The end of a file, of a directive, or of a macro argument that is being expanded.
            End,
            /// In a macro's body: the parameter with this index.
            Parameter(u16),
            /// In the preprocessor's input: the expansion of the macro that the token names ends here.
            EndOfMacro,
            /// `#pragma unroll`. Its count follows, if it has one, and then `EndOfPragma`.
            Unroll,
            EndOfPragma,
            /// `#pragma OPENCL FP_CONTRACT`: on, off, or back to the default.
            Contract(Option<bool>),
            /// `#pragma pack`: the greatest alignment that a member may have from here on.
            Pack(Option<u8>),
            $($punctuator,)*
            $($keyword,)*
        }

        impl Kind {
            pub fn punctuator(text: &str) -> Option<Kind> {
                match text {
                    $($text $(| $digraph)? => Some(Kind::$punctuator),)*
                    _ => None,
                }
            }

            pub fn keyword(word: &str) -> Option<Kind> {
                match word {
                    $($($word)|+ => Some(Kind::$keyword),)*
                    _ => None,
                }
            }

            /// Empty for a kind with no one spelling.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Kind::$punctuator => $text,)*
                    $(Kind::$keyword => [$($word),+][0],)*
                    Kind::Unroll => "#pragma unroll",
                    Kind::Contract(_) => "#pragma OPENCL FP_CONTRACT",
                    Kind::Pack(_) => "#pragma pack",
                    _ => "",
                }
            }
        }
    };
}

kinds! {
    punctuators {
        OpenParen = "(", CloseParen = ")", OpenBracket = "[" | "<:", CloseBracket = "]" | ":>",
        OpenBrace = "{" | "<%", CloseBrace = "}" | "%>", Hash = "#" | "%:", Paste = "##",
        Dot = ".", Arrow = "->", Ellipsis = "...", Comma = ",", Semicolon = ";", Colon = ":", Question = "?",
        Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%", Increment = "++", Decrement = "--",
        Ampersand = "&", Bar = "|", Caret = "^", Tilde = "~", ShiftLeft = "<<", ShiftRight = ">>",
        Bang = "!", LogicalAnd = "&&", LogicalOr = "||",
        Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=", Equal = "==", NotEqual = "!=",
        Assign = "=", PlusAssign = "+=", MinusAssign = "-=", StarAssign = "*=", SlashAssign = "/=",
        PercentAssign = "%=", AmpersandAssign = "&=", BarAssign = "|=", CaretAssign = "^=",
        ShiftLeftAssign = "<<=", ShiftRightAssign = ">>=",
    }
    keywords {
        Void = "void", Bool = "_Bool", Char = "char", Short = "short", Int = "int", Long = "long",
        Float = "float", Double = "double", Signed = "signed" | "__signed" | "__signed__", Unsigned = "unsigned",
        Struct = "struct", Union = "union", Enum = "enum", Typeof = "typeof" | "__typeof" | "__typeof__",
        Typedef = "typedef", Extern = "extern", Static = "static", Auto = "auto" | "register" | "_Noreturn",
        Inline = "inline" | "__inline" | "__inline__", Kernel = "kernel" | "__kernel",
        Const = "const" | "__const" | "__const__", Volatile = "volatile" | "__volatile" | "__volatile__",
        Restrict = "restrict" | "__restrict" | "__restrict__",
        Global = "global" | "__global", Local = "local" | "__local", Constant = "constant" | "__constant",
        Private = "private" | "__private", Generic = "__generic",
        ReadOnly = "read_only" | "__read_only", WriteOnly = "write_only" | "__write_only",
        ReadWrite = "read_write" | "__read_write",
        AutoType = "__auto_type", Alignas = "_Alignas", LocalLabel = "__label__", Selection = "_Generic",
        AsType = "__builtin_astype", BitCast = "__builtin_bit_cast", ConvertVector = "__builtin_convertvector",
        TypesCompatible = "__builtin_types_compatible_p",
        Attribute = "__attribute__" | "__attribute", StaticAssert = "_Static_assert",
        If = "if", Else = "else", While = "while", Do = "do", For = "for", Switch = "switch", Case = "case",
        Default = "default", Break = "break", Continue = "continue", Goto = "goto", Return = "return",
        Sizeof = "sizeof", Alignof = "_Alignof" | "__alignof" | "__alignof__", VecStep = "vec_step",
    }
}

impl Kind {
    /// How tightly a binary operator binds; higher is tighter.
    pub fn precedence(self) -> Option<u8> {
        use Kind::*;
        Some(match self {
            LogicalOr => 1,
            LogicalAnd => 2,
            Bar => 3,
            Caret => 4,
            Ampersand => 5,
            Equal | NotEqual => 6,
            Less | Greater | LessEqual | GreaterEqual => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            _ => return None,
        })
    }

    /// The `+` of `+=`, and so on.
    pub fn compound_operator(self) -> Option<Kind> {
        use Kind::*;
        Some(match self {
            PlusAssign => Plus,
            MinusAssign => Minus,
            StarAssign => Star,
            SlashAssign => Slash,
            PercentAssign => Percent,
            AmpersandAssign => Ampersand,
            BarAssign => Bar,
            CaretAssign => Caret,
            ShiftLeftAssign => ShiftLeft,
            ShiftRightAssign => ShiftRight,
            _ => return None,
        })
    }
}
