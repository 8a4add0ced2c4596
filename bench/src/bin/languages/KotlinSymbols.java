import com.intellij.openapi.util.Disposer;
import com.intellij.psi.util.PsiTreeUtil;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jetbrains.kotlin.cli.jvm.compiler.EnvironmentConfigFiles;
import org.jetbrains.kotlin.cli.jvm.compiler.KotlinCoreEnvironment;
import org.jetbrains.kotlin.config.CompilerConfiguration;
import org.jetbrains.kotlin.psi.*;

/** Prints the path, name, line and last line of each class, function and property that is not local. */
public class KotlinSymbols {
    public static void main(String[] paths) throws Exception {
        var environment = KotlinCoreEnvironment.createForProduction(
            Disposer.newDisposable(), new CompilerConfiguration(), EnvironmentConfigFiles.JVM_CONFIG_FILES);
        var factory = new KtPsiFactory(environment.getProject(), false);
        for (String path : paths) {
            String text = Files.readString(Path.of(path)).replace("\r", "");
            KtFile file = factory.createFile(Path.of(path).getFileName().toString(), text);
            for (KtNamedDeclaration it : PsiTreeUtil.findChildrenOfType(file, KtNamedDeclaration.class)) {
                boolean counts = it instanceof KtClassOrObject || it instanceof KtNamedFunction
                    || it instanceof KtTypeAlias || it instanceof KtProperty property && !property.isLocal();
                if (counts && it.getNameIdentifier() != null) {
                    // The compiler counts a comment after a declaration, and an entry's separator, as its own.
                    var last = PsiTreeUtil.getDeepestLast(it);
                    while (last.getText().isBlank() || last instanceof com.intellij.psi.PsiComment || last.getText().equals(";")) {
                        last = PsiTreeUtil.prevLeaf(last);
                    }
                    System.out.println(path + "\t" + it.getName() + "\t" + line(text, it.getTextOffset())
                        + "\t" + line(text, last.getTextRange().getEndOffset()));
                }
            }
        }
        System.exit(0);
    }

    static long line(String text, int offset) {
        return text.substring(0, offset).chars().filter(it -> it == '\n').count() + 1;
    }
}
