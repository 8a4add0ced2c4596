import dotty.tools.dotc.ast.Trees;
import dotty.tools.dotc.ast.untpd;
import dotty.tools.dotc.core.Contexts;
import dotty.tools.dotc.parsing.Parsers;
import dotty.tools.dotc.util.SourceFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints the path, name, line and last line of each member that Scala 3's parser finds. */
public class ScalaSymbols {
    public static void main(String[] paths) throws Exception {
        var base = new Contexts.ContextBase();
        var root = base.initialCtx().fresh();
        root.setSetting(root.settings().usejavacp(), true);
        base.initialize(root);
        root = (Contexts.FreshContext) new dotty.tools.dotc.Compiler().newRun(root).runContext().fresh();
        for (String path : paths) {
            SourceFile source = SourceFile.virtual(path, Files.readString(Path.of(path)), false);
            Contexts.Context context = root.fresh()
                .setReporter(new dotty.tools.dotc.reporting.StoreReporter(null, false))
                .setCompilationUnit(dotty.tools.dotc.CompilationUnit.apply(source, false, root));
            report(source, new Parsers.Parser(source, context).parse(), context);
        }
    }

    static void report(SourceFile source, Trees.Tree<?> tree, Contexts.Context context) {
        if (tree instanceof Trees.MemberDef<?> member && !member.name().isEmpty()) {
            var position = member.sourcePos(context);
            int last = source.offsetToLine(position.end() - 1) + 1;
            String name = member.name().toString().replace("<init>", "this");
            System.out.println(source.path() + "\t" + name + "\t" + (position.line() + 1) + "\t" + last);
        }
        scala.collection.immutable.List<?> members = null;
        if (tree instanceof Trees.PackageDef<?> it) {
            members = it.stats();
        } else if (tree instanceof untpd.ModuleDef it) {
            members = it.impl().body(context);
        } else if (tree instanceof Trees.TypeDef<?> it && it.rhs() instanceof Trees.Template<?> template) {
            members = template.body(context);
        }
        for (int index = 0; members != null && index < members.length(); index++) {
            report(source, (Trees.Tree<?>) members.apply(index), context);
        }
    }
}
