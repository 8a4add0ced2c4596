//! What is known of English, and of how programmers shorten it.

/// These words say nothing of where code is.
const STOP_WORDS: &str = "a about after again also am an and any are as at be because been before \
    being but by can could did do does doesn doing don for from had has have how however if in \
    into is isn it its just like me might my no not of on or our please should so some such than \
    thanks that the their them then there these they think this those to too us very was we were \
    what when where whether which while who why will with would you your";

/// These say what kind of work or answer is wanted, and not where.
const TASK_WORDS: &str = "add avoid bug code considered correct correctly cover covers decided \
    defined determined documented done enforced ensure explain find fix fixed fixes handled happen \
    happens implement implementation implemented improve incorrect instead issue located made make \
    problem properly responsible tested tests use used work works wrong";

/// Each row holds words that name the same thing in code.
const SYNONYMS: &str = "address addr,allocate alloc,application app,argument arg,attribute attr,\
    authenticate authentication authorization auth,boolean bool,buffer buf,calculate calc,\
    callback cb,certificate cert,character char,column col,command cmd,compare cmp,\
    condition cond,configuration config conf cfg,connection conn,constant const,context ctx,\
    database db,declaration decl,definition def,delete del,dependency dep,destination dest dst,\
    development dev,device dev,dictionary dict,difference diff,dimension dim,directory dir folder,\
    document documentation doc,duplicate dup,element elem,environment env,error err,\
    evaluate eval,exception exc,execute exec,expression expr,extension ext,format fmt,\
    function func fn,generate gen,identifier ident,image img,index idx,information info,\
    initialize init,integer int,interrupt irq,iterator iter,length len,library lib,manager mgr,\
    maximum max,memory mem,message msg,minimum min,multiply multiplication mul,number num,\
    object obj,operation operator op,option opt,package pkg,parameter param,password passwd,\
    pointer ptr,position pos,previous prev,process proc,property prop,receive recv,\
    reference ref,regex regexp,repository repo,representation repr,request req,response resp,\
    sequence seq,socket sock,source src,specification spec,statement stmt,statistics stats,\
    string str,synchronize sync,temporary temp tmp,transaction txn,utility util,value val,\
    variable var,window win";

pub(super) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS
        .split(' ')
        .any(|it| it.eq_ignore_ascii_case(word))
}

pub(super) fn is_task_word(word: &str) -> bool {
    TASK_WORDS
        .split(' ')
        .any(|it| it.eq_ignore_ascii_case(word))
}

pub(super) fn synonyms() -> impl Iterator<Item = impl Iterator<Item = &'static str> + Clone> {
    SYNONYMS.split(',').map(|row| row.split(' '))
}
