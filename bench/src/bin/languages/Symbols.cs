// Prints the path, name, line and last line of each type and member that Roslyn finds.

using System;
using System.IO;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

foreach (var path in args)
{
    foreach (var node in CSharpSyntaxTree.ParseText(File.ReadAllText(path)).GetRoot().DescendantNodes())
    {
        SyntaxToken? name = node switch
        {
            BaseTypeDeclarationSyntax it => it.Identifier,
            DelegateDeclarationSyntax it => it.Identifier,
            MethodDeclarationSyntax it => it.Identifier,
            ConstructorDeclarationSyntax it => it.Identifier,
            LocalFunctionStatementSyntax it => it.Identifier,
            PropertyDeclarationSyntax it => it.Identifier,
            EventDeclarationSyntax it => it.Identifier,
            EnumMemberDeclarationSyntax it => it.Identifier,
            VariableDeclaratorSyntax it when it.Parent?.Parent is BaseFieldDeclarationSyntax => it.Identifier,
            _ => null,
        };
        if (name is { Text.Length: > 0 } token)
        {
            var line = token.GetLocation().GetLineSpan().StartLinePosition.Line + 1;
            var last = node.GetLocation().GetLineSpan().EndLinePosition.Line + 1;
            Console.WriteLine($"{path}\t{token.Text}\t{line}\t{last}");
        }
    }
}
