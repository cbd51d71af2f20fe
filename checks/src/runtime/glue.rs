//! Locks, processes, threads and files. This comes after `split`, so it keeps to ops that every target has.

use nc_dialects::{
    Access, Arith, Builder, Control, Dialect, Function, Layout, MAX_EXTENT, Memory, Mode, Op, Parameter,
    ParameterType, RegionRole, Rewrite, Rewriter, Scalar, Signature, Space, Span, Support, Type, Value,
};

use super::Runtime;
use super::tables::PHRASE_BYTES;

/// The variable that names the directory for logs.
const DIRECTORY_VARIABLE: &str = "NC_FP_CHECK_DIR";
const SUFFIX: &str = ".json";
const STANDARD_ERROR: i64 = 2;

/// The offsets in the state. It starts with a `pthread_mutex_t`, for which zeros mean unlocked.
#[derive(Clone, Copy)]
enum Field {
    /// The process that the tallies are for.
    Process = 64,
    /// How many calls have had something to record.
    Calls = 72,
    /// The `pthread_t` that has recorded last, and its number in the system.
    Recorder = 80,
    Thread = 88,
    Tallies = 128,
}

impl Runtime {
    /// The support functions, callees first, from its [kernels](Runtime::kernels). The last is the one that gives the log.
    pub fn functions(&self, kernels: &[Function], name: &str, span: Span) -> Vec<Function> {
        let function = |name: &str, parameters: &[&str], body: &dyn Fn(&mut Glue, &[Value]) -> Value| {
            let mut glue = Glue::new(self, name, parameters, span);
            let arguments = glue.builder.arguments();
            let result = body(&mut glue, &arguments);
            glue.builder.finish(result)
        };
        let record = ["entries", "plan", "words", "buffer", "lanes", "ticket"];
        vec![
            function(Support::Record.symbol(), &record, &|glue, arguments| {
                glue.record(&kernels[0], arguments)
            }),
            function(Support::Render.symbol(), &["text", "size"], &|glue, arguments| {
                glue.render(&kernels[1], arguments[0], arguments[1])
            }),
            function(Support::Exit.symbol(), &[], &|glue, _| glue.exit(name)),
            function(name, &["text", "size"], &|glue, arguments| glue.rendered(arguments[0], arguments[1])),
        ]
    }
}

struct Glue<'r> {
    runtime: &'r Runtime,
    builder: Builder,
    state: Value,
}

impl AsMut<Builder> for Glue<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'r> Glue<'r> {
    fn new(runtime: &'r Runtime, name: &str, parameters: &[&str], span: Span) -> Glue<'r> {
        let parameter = |&name: &&str| Parameter {
            name: name.into(),
            ty: ParameterType::Size,
            mode: Mode::In,
            layout: Layout::default(),
        };
        let signature = Signature {
            name: name.into(),
            parameters: parameters.iter().map(parameter).collect(),
            ..Signature::default()
        };
        let mut builder = Builder::new(signature, span, Dialect::Vector);
        let state = builder.value(
            Memory::Support(Support::State(Field::Tallies as u32 + runtime.bytes() as u32)),
            &[],
            Type::I64,
        );
        Glue { runtime, builder, state }
    }

    /// Gives the number of the watch that has trapped, or 0.
    fn record(&mut self, kernel: &Function, arguments: &[Value]) -> Value {
        let (ticket, trapped) = (arguments[5], self.builder.value(Memory::Stack(24), &[], Type::I64));
        self.perform("pthread_mutex_lock", &[self.state]);
        let number = self.read(ticket, 0);
        let is_first = self.builder.arith_with(Arith::Eq, number, 0);
        Builder::only_if(self, is_first, |glue| {
            glue.claim();
            let (calls, nobody) = (glue.get(Field::Calls), glue.builder.index(0));
            let calls = glue.builder.arith_with(Arith::Add, calls, 1);
            glue.set(Field::Calls, calls);
            glue.set(Field::Recorder, nobody);
            glue.builder.statement(Memory::Write(at(0)), &[calls, ticket]);
        });
        let (own, last) = (self.call("pthread_self", &[]), self.get(Field::Recorder));
        let is_another = self.builder.arith(Arith::Ne, &[own, last]);
        Builder::only_if(self, is_another, |glue| {
            let thread = glue.call_for_int("gettid", &[]);
            glue.set(Field::Recorder, own);
            glue.set(Field::Thread, thread);
        });
        let (call, thread, traps) =
            (self.read(ticket, 0), self.get(Field::Thread), self.builder.boolean(self.runtime.traps));
        let (rules, tallies) = (self.rules(), self.tallies());
        self.inline(
            kernel,
            &[&rules, &arguments[..5], &[call, thread, traps], &tallies, &[trapped]].concat(),
        );
        self.perform("pthread_mutex_unlock", &[self.state]);
        let number = self.read(trapped, 0);
        let has_trapped = self.builder.arith_with(Arith::Ne, number, 0);
        let has_trapped = self.builder.arith(Arith::And, &[has_trapped, traps]);
        Builder::only_if(self, has_trapped, |glue| glue.say_why(trapped));
        self.builder.cast(number, Scalar::I32)
    }

    fn say_why(&mut self, trapped: Value) {
        let (place, event) = (self.read(trapped, 8), self.read(trapped, 16));
        let cause = self.builder.arith_with(Arith::Mul, event, PHRASE_BYTES as i64);
        let cause = self.builder.arith_with(Arith::Add, cause, self.runtime.tables.trap_phrases as i64);
        for offset in [place, cause] {
            let ([_, phrases], file) = (self.phrases(), self.builder.index(STANDARD_ERROR));
            let phrase = self.builder.arith(Arith::Add, &[phrases, offset]);
            let length = self.call("strlen", &[phrase]);
            self.perform("write", &[file, phrase, length]);
        }
    }

    /// The child of a `fork` starts afresh, so that merged logs count nothing twice.
    fn claim(&mut self) {
        let (process, owner) = (self.call_for_int("getpid", &[]), self.get(Field::Process));
        let [is_another, has_owner] =
            [process, self.builder.index(0)].map(|other| self.builder.arith(Arith::Ne, &[owner, other]));
        let is_child = self.builder.arith(Arith::And, &[is_another, has_owner]);
        Builder::only_if(self, is_child, |glue| {
            let ([_, tallies], zero, bytes) =
                (glue.tallies(), glue.builder.index(0), glue.builder.index(glue.runtime.bytes() as i64));
            glue.perform("memset", &[tallies, zero, bytes]);
        });
        self.set(Field::Process, process);
    }

    /// As `snprintf`: it writes what fits, ends that with a zero, and gives the whole length.
    fn render(&mut self, kernel: &Function, text: Value, size: Value) -> Value {
        let size = self.builder.cast(size, Scalar::U64);
        let [most, one] = [MAX_EXTENT, 1].map(|number| self.builder.int(Scalar::U64, number));
        let (has_room, is_vast) =
            (self.builder.arith_with(Arith::Ne, size, 0), self.builder.arith(Arith::Lt, &[most, size]));
        let size = self.builder.select(is_vast, most, size);
        let size = self.builder.select(has_room, size, one);
        let size = self.builder.cast(size, Scalar::I64);
        let (capacity, total) = (
            self.builder.arith_with(Arith::Sub, size, 1),
            self.builder.value(Memory::Stack(8), &[], Type::I64),
        );
        let zero = self.builder.index(0);
        self.builder.statement(Memory::Write(at(0)), &[zero, total]);
        self.perform("pthread_mutex_lock", &[self.state]);
        self.claim();
        let arguments = [
            &self.rules()[..],
            &self.phrases(),
            &self.tallies(),
            &[self.get(Field::Process), capacity, text, total],
        ]
        .concat();
        self.inline(kernel, &arguments);
        self.perform("pthread_mutex_unlock", &[self.state]);
        let length = self.read(total, 0);
        Builder::only_if(self, has_room, |glue| {
            let fits = glue.builder.arith(Arith::Lt, &[length, capacity]);
            let written = glue.builder.select(fits, length, capacity);
            let (end, nothing) =
                (glue.builder.arith(Arith::Add, &[text, written]), glue.builder.int(Scalar::U8, 0));
            glue.builder.statement(Memory::Write(at(0)), &[nothing, end]);
        });
        self.builder.cast(length, Scalar::I32)
    }

    fn rendered(&mut self, text: Value, size: Value) -> Value {
        let render = self.builder.value(Memory::Support(Support::Render), &[], Type::I64);
        self.builder.value(Memory::Invoke, &[render, text, size], Type::I32)
    }

    /// Writes the log to a new file, unless the directory is given as nothing.
    fn exit(&mut self, name: &str) -> Value {
        let [variable, here, file] =
            [DIRECTORY_VARIABLE, ".", &format!("/{name}-XXXXXX{SUFFIX}")].map(|text| self.text(text));
        let given = self.call("getenv", &[variable]);
        let is_given = self.builder.arith_with(Arith::Ne, given, 0);
        let directory = self.builder.select(is_given, given, here);
        let length = self.call("strlen", &[directory]);
        let is_wanted = self.builder.arith_with(Arith::Ne, length, 0);
        Builder::only_if(self, is_wanted, |glue| {
            let bytes = glue.builder.arith_with(Arith::Add, length, name.len() as i64 + 32);
            glue.with_memory(bytes, |glue, path| {
                let (anyone, suffix) = (glue.builder.index(0o777), glue.builder.index(SUFFIX.len() as i64));
                glue.perform("mkdir", &[directory, anyone]);
                glue.perform("strcpy", &[path, directory]);
                glue.perform("strcat", &[path, file]);
                let (descriptor, mode) = (glue.call_for_int("mkstemps", &[path, suffix]), glue.text("w"));
                let is_open = glue.builder.arith_with(Arith::Ne, descriptor, -1);
                let failed = Builder::if_else_in(glue, is_open, |glue, is_open| match is_open {
                    true => {
                        let stream = glue.call("fdopen", &[descriptor, mode]);
                        vec![glue.write_log(stream)]
                    }
                    false => vec![glue.builder.boolean(true)],
                });
                Builder::only_if(glue, failed[0], |glue| glue.perform("perror", &[path]));
            });
        });
        self.builder.int(Type::I32, 0)
    }

    /// Closes the stream, and gives whether something has failed.
    fn write_log(&mut self, stream: Value) -> Value {
        let is_open = self.builder.arith_with(Arith::Ne, stream, 0);
        let (left, zero) = (self.builder.value(Memory::Stack(8), &[], Type::I64), self.builder.index(0));
        let one = self.builder.index(1);
        self.builder.statement(Memory::Write(at(0)), &[one, left]);
        Builder::only_if(self, is_open, |glue| {
            let length = glue.rendered(zero, zero);
            let length = glue.builder.cast(length, Scalar::I64);
            // Threads that are still running may add to it meanwhile.
            let size = glue.builder.arith_with(Arith::Add, length, 1 << 20);
            glue.with_memory(size, |glue, text| {
                glue.rendered(text, size);
                let length = glue.call("strlen", &[text]);
                let written = glue.call("fwrite", &[text, one, length, stream]);
                let (unwritten, closed) = (
                    glue.builder.arith(Arith::Sub, &[length, written]),
                    glue.call_for_int("fclose", &[stream]),
                );
                let failure = glue.builder.arith(Arith::Or, &[unwritten, closed]);
                glue.builder.statement(Memory::Write(at(0)), &[failure, left]);
            });
        });
        let failure = self.read(left, 0);
        self.builder.arith_with(Arith::Ne, failure, 0)
    }

    fn with_memory(&mut self, bytes: Value, work: impl Fn(&mut Self, Value)) {
        let memory = self.call("malloc", &[bytes]);
        let is_granted = self.builder.arith_with(Arith::Ne, memory, 0);
        Builder::only_if(self, is_granted, |glue| work(glue, memory));
        self.perform("free", &[memory]);
    }

    /// The count and the address of each table.
    fn rules(&mut self) -> [Value; 2] {
        let tables = &self.runtime.tables;
        [
            self.builder.index(tables.sites as i64),
            self.table(tables.rules.iter().flat_map(|word| word.to_le_bytes())),
        ]
    }

    fn phrases(&mut self) -> [Value; 2] {
        let phrases = &self.runtime.tables.phrases;
        [self.builder.index(phrases.len() as i64), self.table(phrases.iter().copied())]
    }

    fn tallies(&mut self) -> [Value; 2] {
        [
            self.builder.index(self.runtime.tables.cells as i64),
            self.builder.arith_with(Arith::Add, self.state, Field::Tallies as i64),
        ]
    }

    fn text(&mut self, text: &str) -> Value {
        self.table(text.bytes())
    }

    /// A zero byte follows, which ends a string.
    fn table(&mut self, bytes: impl Iterator<Item = u8>) -> Value {
        self.builder.value(Memory::Table(bytes.chain([0]).collect()), &[], Type::I64)
    }

    /// A check that fails in it ends only the kernel, so the lock is still released.
    fn inline(&mut self, kernel: &Function, arguments: &[Value]) {
        self.builder.open(RegionRole::Once, &[]);
        let (span, spare) =
            (self.builder.span, Builder::new(Signature::default(), Span::default(), Dialect::Vector));
        let mut rewriter = Rewriter::new(kernel, std::mem::replace(&mut self.builder, spare));
        let status = rewriter.inline(kernel.body, arguments, &mut At(span));
        self.builder = rewriter.new;
        let region = self.builder.close(&status);
        self.builder.push_with_regions(Control::Attempt, &[], &[region], &[Type::I32]);
    }

    fn call(&mut self, name: &'static str, arguments: &[Value]) -> Value {
        self.builder.value(Memory::Call(name), arguments, Type::I64)
    }

    /// An `int` of C fills only the low half of its register.
    fn call_for_int(&mut self, name: &'static str, arguments: &[Value]) -> Value {
        let word = self.call(name, arguments);
        let high = self.builder.arith_with(Arith::Shl, word, 32);
        self.builder.arith_with(Arith::Shr, high, 32)
    }

    fn perform(&mut self, name: &'static str, arguments: &[Value]) {
        self.builder.statement(Memory::Call(name), arguments);
    }

    fn read(&mut self, address: Value, offset: i32) -> Value {
        self.builder.value(Memory::Read(at(offset)), &[address], Type::I64)
    }

    fn get(&mut self, field: Field) -> Value {
        self.read(self.state, field as i32)
    }

    fn set(&mut self, field: Field, value: Value) {
        self.builder.statement(Memory::Write(at(field as i32)), &[value, self.state]);
    }
}

fn at(offset: i32) -> Access {
    Access { space: Space::SHARED, offset }
}

/// Copies ops, and gives them all this span.
struct At(Span);

impl Rewrite for At {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        rewriter.new.span = self.0;
        rewriter.copy(op, self);
    }
}
