// Hands each section of a `target update` that may have gaps to the passes. host/src/strided.rs has the other half.
//
// clang drops most strides, and any inner dimension whose bounds are not constants. So it is given a section of one
// dimension instead, whose length is a chain of calls that describe them all:
//
//   a[i:n:2][j:1]   =>   a[i:dimension(dimension(0, j, 1, 1, sizeof **a, …), 0, n, 2, sizeof *a, …)]
#pragma once
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/ADT/SmallPtrSet.h>

using namespace clang;

namespace {

using Component = OMPClauseMappableExprCommon::MappableComponent;

QualType baseType(const ArraySectionExpr *Section) { return ArraySectionExpr::getBaseOriginalType(Section->getBase()); }

class SectionDescriber : public ASTConsumer {
  ASTContext *Context;
  FunctionDecl *Marker = nullptr;
  llvm::SmallPtrSet<Expr *, 8> Defaults;

  void Initialize(ASTContext &Given) override { Context = &Given; }
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override { visit(Function); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override { visit(Variable); }
  void HandleTagDeclDefinition(TagDecl *Class) override { visitMembers(Class); }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *Each : Group)
      visit(Each);
    return true;
  }

  // A lambda can stand wherever an expression can.
  void visit(Decl *It) {
    if (It->isTemplated() || Context->getDiagnostics().hasErrorOccurred())
      return;
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(It))
      for (CXXCtorInitializer *Each : Constructor->inits())
        walk(Each->getInit());
    if (auto *Function = dyn_cast<FunctionDecl>(It); Function && Function->doesThisDeclarationHaveABody())
      walk(Function->getBody());
    else if (auto *Variable = dyn_cast<VarDecl>(It))
      walk(Variable->getInit());
    else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl>(It))
      visitMembers(cast<DeclContext>(It));
  }

  void visitMembers(DeclContext *Scope) {
    for (Decl *Member : Scope->noload_decls())
      visit(Member);
  }

  void walk(Stmt *Root) {
    for (SmallVector<Stmt *> Left = {Root}; !Left.empty();) {
      Stmt *Next = Left.pop_back_val();
      if (auto *Update = dyn_cast_or_null<OMPTargetUpdateDirective>(Next))
        describeAll<OMPToClause>(*Update), describeAll<OMPFromClause>(*Update);
      else if (auto *Region = dyn_cast_or_null<CapturedStmt>(Next))
        Left.push_back(Region->getCapturedStmt());
      else if (auto *Argument = dyn_cast_or_null<CXXDefaultArgExpr>(Next))
        Left.push_back(ifNew(Argument->getExpr()));
      else if (auto *Member = dyn_cast_or_null<CXXDefaultInitExpr>(Next))
        Left.push_back(ifNew(Member->getExpr()));
      else if (Next)
        llvm::append_range(Left, Next->children());
    }
  }

  Expr *ifNew(Expr *Default) { return Defaults.insert(Default).second ? Default : nullptr; }

  template <class Clause> void describeAll(const OMPTargetUpdateDirective &Update) {
    for (const Clause *Motion : Update.getClausesOfKind<Clause>())
      for (auto Item : Motion->component_lists())
        describe({const_cast<Component *>(std::get<1>(Item).data()), std::get<1>(Item).size()});
  }

  // Components start at the item's last dimension. Instances of a template may share their expressions, which so stay.
  void describe(MutableArrayRef<Component> Components) {
    SmallVector<ArraySectionExpr *> Sections;
    for (const Component &Each : Components) {
      auto *Section = dyn_cast<ArraySectionExpr>(Each.getAssociatedExpression());
      if (!Section || Section->isInstantiationDependent() || Section->containsErrors())
        break;
      Sections.push_back(Section);
      if (!baseType(Section)->isArrayType())
        break;
    }
    auto LeavesGaps = [&](ArraySectionExpr *It) { return It->getStride() || (It != Sections.back() && !isWhole(It)); };
    if (llvm::none_of(Sections, LeavesGaps))
      return;
    Expr *Chain = number(0);
    for (ArraySectionExpr *Section : Sections)
      Chain = dimension(Chain, Section, Section == Sections.back());
    for (size_t I = 0; I < Components.size(); I++) {
      Expr *Own = Components[I].getAssociatedExpression();
      if (I < Sections.size())
        Own = I + 1 < Sections.size() ? plain(Sections[I], nullptr, nullptr)
                                      : plain(Sections[I], Sections[I]->getLowerBound(), Chain);
      Components[I] = Component(Own, Components[I].getAssociatedDeclaration(), /*IsNonContiguous=*/false);
    }
  }

  bool isWhole(ArraySectionExpr *Section) {
    auto Is = [&](Expr *Bound, uint64_t Wanted) {
      Expr::EvalResult Result;
      return Bound->EvaluateAsInt(Result, *Context) && Result.Val.getInt().getLimitedValue() == Wanted;
    };
    const ConstantArrayType *Array = Context->getAsConstantArrayType(baseType(Section));
    Expr *First = Section->getLowerBound(), *Length = Section->getLength();
    return Section->getColonLocFirst().isValid() && (!First || Is(First, 0)) &&
           (!Length || (Array && Is(Length, Array->getZExtSize())));
  }

  Expr *plain(ArraySectionExpr *Section, Expr *First, Expr *Length) {
    SourceLocation End = Section->getRBracketLoc();
    return new (*Context) ArraySectionExpr(Section->getBase(), First, Length, nullptr, Section->getType(), VK_LValue,
                                           OK_Ordinary, End, {}, End);
  }

  // clang adds the outermost dimension's lower bound itself. A negative length stands for the rest of the array.
  Expr *dimension(Expr *Inner, ArraySectionExpr *Section, bool IsOutermost) {
    QualType Base = baseType(Section);
    QualType Element = Base->isArrayType() ? Context->getAsArrayType(Base)->getElementType() : Base->getPointeeType();
    bool TakesRest = !Section->getLength() && Section->getColonLocFirst().isValid();
    Expr *First = Section->getLowerBound();
    Expr *Arguments[] = {Inner,
                         widen(IsOutermost ? nullptr : First, 0),
                         widen(Section->getLength(), TakesRest ? -1 : 1),
                         widen(Section->getStride(), 1),
                         sizeOf(Element),
                         TakesRest ? sizeOf(Base) : number(0),
                         widen(TakesRest ? First : nullptr, 0)};
    FunctionDecl *Callee = marker(std::size(Arguments));
    SourceLocation Here = Section->getRBracketLoc();
    Expr *Name = DeclRefExpr::Create(*Context, {}, {}, Callee, false, Here, Callee->getType(), VK_LValue);
    Expr *Address = convert(Name, Context->getPointerType(Callee->getType()), CK_FunctionToPointerDecay);
    return CallExpr::Create(*Context, Address, Arguments, Context->LongLongTy, VK_PRValue, Here, {});
  }

  FunctionDecl *marker(size_t Count) {
    if (Marker)
      return Marker;
    QualType Number = Context->LongLongTy;
    QualType Type = Context->getFunctionType(Number, SmallVector<QualType>(Count, Number), {});
    Marker = FunctionDecl::Create(*Context, Context->getTranslationUnitDecl(), {}, {},
                                  &Context->Idents.get(DIMENSION_MARKER), Type, nullptr, SC_Extern);
    SmallVector<ParmVarDecl *> Parameters;
    while (Parameters.size() < Count)
      Parameters.push_back(ParmVarDecl::Create(*Context, Marker, {}, {}, nullptr, Number, nullptr, SC_None, nullptr));
    Marker->setParams(Parameters);
    Marker->addAttr(NoThrowAttr::CreateImplicit(*Context));
    Marker->addAttr(NoDebugAttr::CreateImplicit(*Context));
    return Marker;
  }

  Expr *sizeOf(QualType Type) {
    TypeSourceInfo *Named = Context->getTrivialTypeSourceInfo(Type);
    return widen(new (*Context) UnaryExprOrTypeTraitExpr(UETT_SizeOf, Named, Context->getSizeType(), {}, {}), 0);
  }

  Expr *widen(Expr *Value, int64_t Default) {
    return Value ? convert(Value, Context->LongLongTy, CK_IntegralCast) : number(Default);
  }

  Expr *number(int64_t Value) { return IntegerLiteral::Create(*Context, llvm::APInt(64, Value), Context->LongLongTy, {}); }

  Expr *convert(Expr *Value, QualType To, CastKind Kind) {
    return ImplicitCastExpr::Create(*Context, To, Kind, Value, nullptr, VK_PRValue, {});
  }
};

} // namespace
