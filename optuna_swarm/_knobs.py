from types import SimpleNamespace
K = SimpleNamespace(v0=2, iters=12, ftol=1e-3, length=.25, lsd=1., noise=1e-3, nsd=2., detail=.1, dsd=.01, dlen=.25, shear=0., maxshear=6,
  mean=.5, warp=.5, margin=.1, mtime=20, rounds=3, ncand=128, keep=8, scouts=.25, inherit=.5, redraw=.3, cat=.2, shrink=0., cap=96, refit=3,
  close_from=10**9, close_d=0, close_share=.75, close_every=8, ccap=64, ctop=2, clen=3., clsd=.7, cnoise=1e-5, cnsd=3., cshear=0., cmean=.5, cwarp=.5, cinherit=0., patience=10**9, pd=0, tol=1e-9, floor=1, off=.5, nstart=0, fit=1, cmargin=0., explore=1., stalltol=0., cdl=0., catw=.7, wmul=1., dpow=0., own=1, anchor=0)
